"""The server's side of the bot platforms, and of a plain JSON bot. All keep the history."""

import json
import re
import uuid
from typing import Any

from aiohttp import web

from stakes.messages import Message
from stakes.testing.dialects import Dialect
from stakes.testing.script import Fail, Protocol, Request
from stakes.testing.turns import Json

Heard = tuple[str | None, list[Json], bool]


def _event(name: str, data: Any) -> bytes:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n".encode()


class BotDialect(Dialect):
    """By itself, the plain bot: `message` and `session` in, and `reply` out."""

    route = re.compile(r"/bot$")
    base = "/bot"

    @staticmethod
    def heard(body: Json, query: Any) -> Heard:
        """The session that a request names, its turns, and whether it asks for a stream."""
        turns = body.get("messages") or [{"content": body["message"]}]
        return body.get("session"), turns, bool(body.get("stream"))

    def counts(self, fresh: str = "prompt_tokens", output: str = "completion_tokens") -> Json:
        return {fresh: self.prompt_tokens, output: self.usage.output}

    def whole(self) -> Json:
        known = {"session": self.request.session, "sources": list(self.say.sources)}
        return {"reply": self.say.text, "usage": self.counts(), **known}

    def opening(self) -> bytes:
        return b""

    def word(self, word: str, *, thought: bool) -> bytes:
        return self.event({"reasoning" if thought else "reply": word})

    def closing(self) -> bytes:
        return self.event(self.whole() | {"reply": "", "done": True})

    def error(self, fail: Fail) -> Json:
        return {"error": {"message": fail.message, "code": fail.code or fail.status}}


class Dify(BotDialect):
    route = re.compile(r"/v1/chat-messages$")
    base = "/v1"

    @staticmethod
    def heard(body: Json, query: Any) -> Heard:
        is_stream = body["response_mode"] == "streaming"
        return body.get("conversation_id"), [{"content": body["query"]}], is_stream

    def _frame(self, event: str, **fields: Any) -> Json:
        return {"event": event, "conversation_id": self.request.session, **fields}

    def whole(self) -> Json:
        sources = [
            {"position": n, "document_name": f"document-{n}", "content": text}
            for n, text in enumerate(self.say.sources, 1)
        ]
        metadata = {"usage": self.counts(), "retriever_resources": sources}
        return self._frame("message", answer=self.say.text, metadata=metadata)

    def opening(self) -> bytes:
        return b"event: ping\n\n"

    def word(self, word: str, *, thought: bool) -> bytes:
        if thought:
            return self.event(self._frame("agent_thought", thought=word))
        return self.event(self._frame("message", answer=word))

    def closing(self) -> bytes:
        return self.event(self._frame("message_end", metadata=self.whole()["metadata"]))

    def error(self, fail: Fail) -> Json:
        return self._frame("error", status=fail.status, code=fail.code, message=fail.message)


class Coze(BotDialect):
    route = re.compile(r"/v3/chat$")
    base = ""

    @staticmethod
    def heard(body: Json, query: Any) -> Heard:
        return query.get("conversation_id"), body["additional_messages"], True

    def _chat(self, status: str, **fields: Any) -> bytes:
        chat = {"id": str(self.request.number), "conversation_id": self.request.session}
        return _event(f"conversation.chat.{status}", chat | {"status": status} | fields)

    def _message(self, stage: str, kind: str, content: str, **fields: str) -> bytes:
        message = {"role": "assistant", "type": kind, "content": content, "content_type": "text"}
        return _event(f"conversation.message.{stage}", message | fields)

    def opening(self) -> bytes:
        chunks = json.dumps({"chunks": [{"slice": text} for text in self.say.sources]})
        recall = json.dumps({"msg_type": "knowledge_recall", "data": chunks})
        return self._chat("created") + self._message("completed", "verbose", recall)

    def word(self, word: str, *, thought: bool) -> bytes:
        if thought:
            return self._message("delta", "answer", "", reasoning_content=word)
        return self._message("delta", "answer", word)

    def closing(self) -> bytes:
        return (
            self._message("completed", "answer", self.say.text)
            + self._message("completed", "follow_up", "Can you tell me more?")
            + self._chat("completed", usage=self.counts("input_count", "output_count"))
            + _event("done", "[DONE]")
        )

    def error(self, fail: Fail) -> Json:
        return {"code": int(fail.code or fail.status), "msg": fail.message}

    def event(self, data: Json) -> bytes:
        return self._chat("failed", last_error=data)


class FastGPT(BotDialect):
    route = re.compile(r"/api/v1/chat/completions$")
    base = "/api"

    @staticmethod
    def heard(body: Json, query: Any) -> Heard:
        turns = body["messages"][-1:] if body.get("chatId") else body["messages"]
        return body.get("chatId"), turns, bool(body.get("stream"))

    def whole(self) -> Json:
        quotes = [{"id": f"q{n}", "q": text, "a": ""} for n, text in enumerate(self.say.sources, 1)]
        return {
            "choices": [{"message": {"role": "assistant", "content": self.say.text}}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1},
            "responseData": [{"quoteList": quotes}, {"moduleName": "AI Chat"}],
        }

    def opening(self) -> bytes:
        return _event("flowNodeStatus", {"status": "running", "name": "AI Chat"})

    def word(self, word: str, *, thought: bool) -> bytes:
        delta = {"reasoning_content" if thought else "content": word}
        return _event("answer", {"choices": [{"delta": delta}]})

    def closing(self) -> bytes:
        done = b"event: answer\ndata: [DONE]\n\n"
        return done + _event("flowResponses", self.whole()["responseData"])


class RAGFlow(BotDialect):
    route = re.compile(r"/api/v1/(?:chat|chats/[^/]+)/completions$")
    base = "/api/v1"
    _is_thinking = False

    @staticmethod
    def heard(body: Json, query: Any) -> Heard:
        return body.get("session_id"), [{"content": body["question"]}], body.get("stream", True)

    def _frame(self, answer: str, **fields: Any) -> Json:
        data = {"answer": answer, "reference": {}, "session_id": self.request.session}
        return {"code": 0, "data": data | {"final": False} | fields}

    def whole(self) -> Json:
        chunks = [{"content": text, "document_name": "document"} for text in self.say.sources]
        return self._frame(self.say.text, reference={"chunks": chunks}, final=True)

    def word(self, word: str, *, thought: bool) -> bytes:
        flag = b""
        if thought != self._is_thinking:
            self._is_thinking = thought
            flag = self.event(
                self._frame("", **{"start_to_think" if thought else "end_to_think": True})
            )
        return flag + self.event(self._frame(word))

    def closing(self) -> bytes:
        last = self._frame("", reference=self.whole()["data"]["reference"], final=True)
        return self.event(last) + self.event({"code": 0, "data": True})

    def error(self, fail: Fail) -> Json:
        return {"code": int(fail.code or fail.status), "message": fail.message}


BOTS: dict[Protocol, type[BotDialect]] = {
    "http": BotDialect,
    "dify": Dify,
    "coze": Coze,
    "fastgpt": FastGPT,
    "ragflow": RAGFlow,
}


class Conversations:
    """The history of each session. A turn is remembered even where its call then fails."""

    def __init__(self) -> None:
        self._turns: dict[str, list[Message]] = {}

    def hear(self, http: web.BaseRequest, content: bytes, number: int) -> Request | None:
        for protocol, bot in BOTS.items():
            if http.method != "POST" or not bot.route.search(http.path):
                continue
            body = json.loads(content)
            # FastGPT shares its route with RAGFlow, and with OpenAI's protocol under /api.
            if (protocol == "fastgpt" and "detail" not in body) or (
                protocol == "ragflow" and "question" not in body
            ):
                continue
            session, turns, stream = bot.heard(body, http.query)
            session = session or uuid.uuid4().hex
            history = self._turns.setdefault(session, [])
            history += [Message(turn.get("role", "user"), turn["content"]) for turn in turns]
            return Request(
                number=number,
                protocol=protocol,
                model=body.get("bot_id") or body.get("chat_id") or "",
                messages=tuple(history),
                tools=(),
                stream=stream,
                path=http.path_qs,
                body=body,
                headers=http.headers,
                session=session,
            )
        return None

    def answer(self, request: Request, text: str) -> None:
        if request.session:
            self._turns[request.session].append(Message("assistant", text))


def open_session(http: web.BaseRequest) -> web.Response | None:
    """RAGFlow's older route needs a session to be opened first."""
    if match := re.search(r"/api/v1/chats/([^/]+)/sessions$", http.path):
        return web.json_response({"code": 0, "data": {"id": uuid.uuid4().hex, "chat_id": match[1]}})
    return None
