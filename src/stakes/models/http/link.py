"""The way to an endpoint, for models and bots alike, and the words for its refusals."""

from typing import TYPE_CHECKING

from stakes.models.endpoint import Endpoint
from stakes.models.http.faults import ErrorBody
from stakes.models.http.network import proxy_for, tls_context
from stakes.models.http.wire import Draft
from stakes.models.settings import Connection
from stakes.text import Text, phrase

if TYPE_CHECKING:  # aiohttp is slow to import, and a dry run or a replay never needs it
    from stakes.models.http.transport import Transport


class Link:
    def __init__(self, endpoint: Endpoint, connection: Connection) -> None:
        self._endpoint = endpoint
        self._connection = connection
        self._proxy = proxy = proxy_for(endpoint.url)
        is_secure = endpoint.url.scheme == "https" or (proxy and proxy.url.startswith("https"))
        self._tls = tls_context() if is_secure else None
        self.secrets = [*endpoint.secrets, *(proxy.secrets if proxy else ())]

    def transport(self, url: str, headers: dict[str, str]) -> "Transport":
        from stakes.models.http.transport import Transport

        headers = {"content-type": "application/json", "user-agent": "stakes"} | headers
        return Transport(url, headers, self._connection, self._proxy, self._tls)

    def explain(self, draft: Draft, problem: ErrorBody, hint: Text = "") -> Text:
        """The status, what to do about it, and the endpoint's own words. Not yet scrubbed."""
        message: Text = f"HTTP {draft.status}"
        if draft.status < 300:
            message = phrase("an error in the reply")
        if hint := self._hint(draft) or hint:
            message = phrase("{error} ({hint})", error=message, hint=hint)
        if problem.message:
            message = phrase("{error}: {cause}", error=message, cause=problem.message)
        return message

    def _hint(self, draft: Draft) -> Text:
        if 300 <= draft.status < 400:
            return phrase(
                "a redirect to {url}, which is never followed; name the final URL",
                url=draft.headers.get("location", "elsewhere").partition("?")[0],
            )
        if draft.status != 401:
            return ""
        if self._endpoint.key_variable:
            return phrase("check the key in {name}", name=self._endpoint.key_variable)
        return phrase("no key is set in {name}", name=self._endpoint.provider.key_variables[0])
