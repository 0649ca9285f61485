"""One HTTP exchange: a deadline, a size cap, no redirects and no hidden retries."""

import asyncio
import io
import ssl
from collections.abc import Callable
from time import perf_counter

import aiohttp
from yarl import URL

from stakes.models.base import CallError, too_large
from stakes.models.http.network import Proxy
from stakes.models.http.sse import BodyReader
from stakes.models.http.wire import Draft, ReportedError
from stakes.models.settings import Connection
from stakes.text import Text, phrase

Read = Callable[[bytes, Draft], None]

_ERROR_BYTES = 256_000
_LINGER = 0.5  # seconds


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
        self,
        payload: bytes,
        read: Read,
        draft: Draft,
        *,
        url: str = "",
        headers: dict[str, str] | None = None,
    ) -> None:
        """Fill in the draft. A failure of the network is a CallError, not yet scrubbed."""
        started = perf_counter()
        try:
            async with (
                asyncio.timeout(self._connection.timeout) as deadline,
                self._session.post(
                    url or self._url,
                    data=aiohttp.BytesPayload(payload, content_type="application/json"),
                    headers=self._headers | (headers or {}),
                    allow_redirects=False,
                    proxy=self._proxy,
                    proxy_headers=self._proxy_headers,
                ) as response,
            ):
                draft.status, draft.headers = response.status, response.headers
                if response.status < 300:
                    await self._read(response.content, read, draft, started)
                    if draft.finish:
                        await _linger(response.content, deadline)
                    return
                async for chunk in response.content.iter_any():
                    draft.body += chunk
                    if len(draft.body) > _ERROR_BYTES:
                        break
                draft.now = perf_counter() - started
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            # Once the status or the finish has come, what is lost is not worth another payment.
            if draft.status < 300 and draft.finish is None:
                failure = self._failure(error, timed_out=deadline.expired())
                failure.said = "" if draft.status or deadline.expired() else None
                raise failure from None

    async def fetch_once(self, payload: bytes | None, kind: str, draft: Draft) -> None:
        """Get, or post the payload, with no cap on the body that comes back. Then close."""
        try:
            async with (
                asyncio.timeout(self._connection.timeout) as deadline,
                self._session,
                self._session.request(
                    "GET" if payload is None else "POST",
                    self._url,
                    data=payload and io.BytesIO(payload),
                    headers=self._headers | ({"content-type": kind} if kind else {}),
                    allow_redirects=False,
                    proxy=self._proxy,
                    proxy_headers=self._proxy_headers,
                ) as response,
            ):
                draft.body = await response.read()
                draft.status, draft.headers = response.status, response.headers
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            raise self._failure(error, timed_out=deadline.expired()) from None

    async def _read(
        self, content: aiohttp.StreamReader, read: Read, draft: Draft, started: float
    ) -> None:
        reader, room = BodyReader(), self._connection.max_reply_bytes
        while not draft.ended:
            chunk = await content.readany()
            draft.now = perf_counter() - started
            if (room := room - len(chunk)) < 0:
                raise CallError(too_large(self._connection.max_reply_bytes), "request")
            events = reader.feed(chunk) if chunk else reader.end()
            draft.streamed = bool(reader.is_stream)
            for data, name in events:
                if draft.ended:
                    break
                draft.body, draft.event = data, name
                if name == b"error":
                    raise ReportedError(data)
                # OpenAI's, but gateways add it to the other protocols too.
                if data == b"[DONE]" and draft.ends_at_done:
                    draft.ended = True
                else:
                    read(data, draft)
            if not chunk:
                return

    def _failure(self, error: Exception, *, timed_out: bool) -> CallError:
        place, is_fatal = self._place, False
        # By its type alone: aiohttp's own words may quote part of a header, and so of a key.
        cause: Text = type(error).__name__
        if timed_out:
            seconds = self._connection.timeout
            why = phrase("no whole reply within the timeout of {seconds:g} s", seconds=seconds)
        elif isinstance(error, aiohttp.ClientConnectorCertificateError):
            why = phrase(
                "the certificate of {place} is not trusted ({cause}); name your authority's"
                " certificate in SSL_CERT_FILE",
                place=place,
                cause=getattr(error.certificate_error, "verify_message", "not valid"),
            )
            is_fatal = True
        elif isinstance(error, aiohttp.ClientSSLError) and "WRONG_VERSION_NUMBER" in str(error):
            why = phrase("{place} does not speak TLS; try http://", place=place)
            is_fatal = True
        elif isinstance(error, aiohttp.ClientHttpProxyError):
            why = phrase(
                "cannot reach {place}, which answers HTTP {status}",
                place=place,
                status=error.status,
            )
            is_fatal = error.status in (401, 403, 407)
        elif isinstance(error, aiohttp.ClientConnectorError):
            is_refused = isinstance(error.os_error, ConnectionRefusedError)
            cause = phrase("connection refused") if is_refused else error.strerror or cause
            why = phrase("cannot connect to {place}: {cause}", place=place, cause=cause)
        elif isinstance(error, aiohttp.InvalidURL):
            why = phrase("{place} is not a valid address", place=place)
            is_fatal = True
        else:
            why = phrase("the connection to {place} broke ({cause})", place=place, cause=cause)
        return CallError(why, "fatal" if is_fatal else "transient")


async def _linger(content: aiohttp.StreamReader, deadline: asyncio.Timeout) -> None:
    """Let the body close after its last event, so that the connection is reused."""
    if not content.is_eof() and not deadline.expired():
        deadline.reschedule(asyncio.get_running_loop().time() + _LINGER)
        while await content.readany():
            pass
