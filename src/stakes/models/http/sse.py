"""Splits a response body into JSON documents, whether it is an event stream or not."""

_BLANK = b" \t\r\n\xef\xbb\xbf"  # with the bytes of a byte-order mark
_FIELDS = (b"data:", b"event:", b"id:", b"retry:", b"error:", b":")
_BEGINNINGS = {field[:length] for field in _FIELDS for length in range(len(field))}


class BodyReader:
    """Goes by the bytes alone, as servers ignore `stream` and mislabel what they send."""

    def __init__(self) -> None:
        self.is_stream: bool | None = None  # None until the first bytes tell
        self._pending: list[bytes] = []
        self._data: list[bytes] = []
        self._name = b""
        self._after_return = False

    def feed(self, chunk: bytes) -> list[tuple[bytes, bytes]]:
        """The events that these bytes complete: the data and the name of each."""
        if self.is_stream is None:
            chunk = (b"".join(self._pending) + chunk).lstrip(_BLANK)
            self._pending.clear()
            if chunk.startswith(_FIELDS):
                self.is_stream = True
            elif chunk not in _BEGINNINGS:
                self.is_stream = False
        if not self.is_stream:
            self._pending.append(chunk)
            return []
        if self._after_return:
            chunk = chunk.removeprefix(b"\n")
        self._after_return = chunk.endswith(b"\r")
        lines = chunk.splitlines()
        rest = lines.pop() if lines and not chunk.endswith((b"\n", b"\r")) else b""
        if lines and self._pending:
            lines[0] = b"".join([*self._pending, lines[0]])
            self._pending.clear()
        if rest:
            self._pending.append(rest)
        return self._events(lines)

    def end(self) -> list[tuple[bytes, bytes]]:
        """What is left: the last event of a stream, or the whole of any other body."""
        rest = b"".join(self._pending)
        return self._events([rest, b""]) if self.is_stream else [(rest, b"")]

    def _events(self, lines: list[bytes]) -> list[tuple[bytes, bytes]]:
        events = []
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:])
            elif not line:
                if data := b"\n".join(self._data).strip():
                    events.append((data, self._name))
                self._data.clear()
                self._name = b""
            elif line.startswith(b"event:"):
                self._name = line[6:].strip()
            elif line.startswith(b"error:"):  # older builds of llama.cpp
                self._data.append(line[6:])
                self._name = b"error"
        return events
