"""One HTTP exchange: a deadline, a size cap, no redirects and no hidden retries."""

import asyncio
import ssl
from collections.abc import Callable
from time import perf_counter

import aiohttp
from yarl import URL

from stakes.models.base import CallError
from stakes.models.http.network import Proxy
from stakes.models.http.sse import BodyReader
from stakes.models.http.wire import Draft, Exchange, ReportedError
from stakes.models.settings import Connection

_ERROR_BYTES = 256_000
# How long to wait for a body to close after its last event, so that the connection is reused.
_LINGER = 0.5


class Transport:
    def __init__(
        self,
        url: str,
        headers: dict[str, str],
        connection: Connection,
        proxy: Proxy | None,
        tls: ssl.SSLContext | None,
    ) -> None:
        self._url = URL(url)
        self._connection = connection
        self._proxy = URL(proxy.url) if proxy else None
        self._proxy_headers = None
        self._place = f"{self._url.host}:{self._url.port}"
        if proxy:
            self._place += f" through the proxy {proxy.url}"
            if self._url.scheme == "https":
                self._proxy_headers = proxy.headers
            else:  # with no tunnel, the proxy reads the request itself
                headers = headers | proxy.headers
        self._headers = headers
        self._session = aiohttp.ClientSession(
            # The runner limits concurrency; a wait for the pool would be timed as latency.
            connector=aiohttp.TCPConnector(limit=0, ssl=tls or True),
            timeout=aiohttp.ClientTimeout(total=None),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def close(self) -> None:
        await self._session.close()

    async def post(
        self, payload: bytes, read: Callable[[bytes, Draft], None], exchange: Exchange
    ) -> None:
        """Fill in the exchange. A failure of the network is a CallError, not yet scrubbed."""
        started = perf_counter()
        try:
            async with (
                asyncio.timeout(self._connection.timeout) as deadline,
                self._session.post(
                    self._url,
                    data=aiohttp.BytesPayload(payload, content_type="application/json"),
                    headers=self._headers,
                    allow_redirects=False,
                    proxy=self._proxy,
                    proxy_headers=self._proxy_headers,
                ) as response,
            ):
                exchange.status, exchange.headers = response.status, response.headers
                if response.status < 300:
                    await self._read(response.content, read, exchange, started, deadline)
                    return
                async for chunk in response.content.iter_any():
                    exchange.body += chunk
                    if len(exchange.body) > _ERROR_BYTES:
                        break
                exchange.draft.now = perf_counter() - started
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            # Once the status or the finish has come, what is lost is not worth another payment.
            if exchange.status < 300 and exchange.draft.finish is None:
                raise self._explain(error, timed_out=deadline.expired()) from None

    async def _read(
        self,
        content: aiohttp.StreamReader,
        read: Callable[[bytes, Draft], None],
        exchange: Exchange,
        started: float,
        deadline: asyncio.Timeout,
    ) -> None:
        reader, draft, room = BodyReader(), exchange.draft, self._connection.max_reply_bytes
        while not draft.ended:
            chunk = await content.readany()
            draft.now = perf_counter() - started
            if (room := room - len(chunk)) < 0:
                limit = self._connection.max_reply_bytes
                raise CallError(f"the reply is over max_reply_bytes ({limit:,})", "request")
            events = reader.feed(chunk) if chunk else reader.end()
            draft.streamed = bool(reader.is_stream)
            for data, is_error in events:
                if draft.ended:
                    break
                exchange.body = data
                if is_error:
                    raise ReportedError(data)
                read(data, draft)
            if not chunk:
                return
        if draft.finish and not content.is_eof() and not deadline.expired():
            deadline.reschedule(asyncio.get_running_loop().time() + _LINGER)
            while await content.readany():
                pass

    def _explain(self, error: Exception, *, timed_out: bool) -> CallError:
        if timed_out:
            seconds = self._connection.timeout
            return CallError(f"no whole reply within the timeout of {seconds:g} s", "transient")
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            cause = getattr(error.certificate_error, "verify_message", "not valid")
            return CallError(
                f"the certificate of {self._place} is not trusted ({cause}); "
                "name your authority's certificate in SSL_CERT_FILE",
                "fatal",
            )
        if isinstance(error, aiohttp.ClientSSLError) and "WRONG_VERSION_NUMBER" in str(error):
            return CallError(f"{self._place} does not speak TLS; try http://", "fatal")
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return CallError(
                f"cannot reach {self._place}, which answers HTTP {error.status}",
                "fatal" if error.status in (401, 403, 407) else "transient",
            )
        if isinstance(error, aiohttp.ClientConnectorError):
            refused = isinstance(error.os_error, ConnectionRefusedError)
            cause = "connection refused" if refused else error.strerror or type(error).__name__
            return CallError(f"cannot connect to {self._place}: {cause}", "transient")
        if isinstance(error, aiohttp.InvalidURL):
            return CallError(f"{self._place} is not a valid address", "fatal")
        # By its type alone: aiohttp's own words may quote part of a header, and so of a key.
        return CallError(
            f"the connection to {self._place} broke ({type(error).__name__})", "transient"
        )
