"""One HTTP exchange: a deadline, a size cap, no redirects and no hidden retries."""

import asyncio
import ssl
from collections.abc import Callable
from time import perf_counter

import aiohttp
from yarl import URL

from stakes.models.base import CallError, too_large
from stakes.models.http.network import Proxy
from stakes.models.http.sse import BodyReader
from stakes.models.http.wire import Draft, Exchange, ReportedError
from stakes.models.settings import Connection
from stakes.text import Text, phrase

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
        self._place: Text = f"{self._url.host}:{self._url.port}"
        if proxy:
            self._place = phrase(
                "{host} through the proxy {proxy}", host=self._place, proxy=proxy.url
            )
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
                message = self._explain(error, timed_out=deadline.expired())
                raise CallError(message, "fatal" if _is_fatal(error) else "transient") from None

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
                raise CallError(too_large(self._connection.max_reply_bytes), "request")
            events = reader.feed(chunk) if chunk else reader.end()
            draft.streamed = bool(reader.is_stream)
            for data, is_error in events:
                if draft.ended:
                    break
                exchange.body = data
                if is_error:
                    raise ReportedError(data)
                if data == b"[DONE]":  # OpenAI's, but gateways add it to the other protocols too
                    draft.ended = True
                else:
                    read(data, draft)
            if not chunk:
                return
        if draft.finish and not content.is_eof() and not deadline.expired():
            deadline.reschedule(asyncio.get_running_loop().time() + _LINGER)
            while await content.readany():
                pass

    def _explain(self, error: Exception, *, timed_out: bool) -> Text:
        place = self._place
        if timed_out:
            return phrase(
                "no whole reply within the timeout of {seconds:g} s",
                seconds=self._connection.timeout,
            )
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            return phrase(
                "the certificate of {place} is not trusted ({cause}); name your authority's"
                " certificate in SSL_CERT_FILE",
                place=place,
                cause=getattr(error.certificate_error, "verify_message", "not valid"),
            )
        if _is_plain_http(error):
            return phrase("{place} does not speak TLS; try http://", place=place)
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return phrase(
                "cannot reach {place}, which answers HTTP {status}",
                place=place,
                status=error.status,
            )
        if isinstance(error, aiohttp.ClientConnectorError):
            cause: Text = error.strerror or type(error).__name__
            if isinstance(error.os_error, ConnectionRefusedError):
                cause = phrase("connection refused")
            return phrase("cannot connect to {place}: {cause}", place=place, cause=cause)
        if isinstance(error, aiohttp.InvalidURL):
            return phrase("{place} is not a valid address", place=place)
        # By its type alone: aiohttp's own words may quote part of a header, and so of a key.
        cause = type(error).__name__
        return phrase("the connection to {place} broke ({cause})", place=place, cause=cause)


def _is_plain_http(error: Exception) -> bool:
    return isinstance(error, aiohttp.ClientSSLError) and "WRONG_VERSION_NUMBER" in str(error)


def _is_fatal(error: Exception) -> bool:
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return error.status in (401, 403, 407)
    is_misnamed = isinstance(error, aiohttp.ClientConnectorCertificateError | aiohttp.InvalidURL)
    return is_misnamed or _is_plain_http(error)
