"""The platforms' own SDKs read the scripted server's bot routes."""

import pytest

from stakes import Usage
from stakes.testing import Fail, Say, ScriptedServer


def counting(request):
    if request.prompt == "Fail":
        return Fail(how="inside", code="4000", message="no such bot")
    text = f"I have heard {len(request.messages)} turns."
    return Say(text, sources=["A passage"], usage=Usage(input=7, output=3))


def test_coze_s_sdk_holds_a_conversation():
    import cozepy

    kinds = cozepy.ChatEventType
    with ScriptedServer(counting) as server:
        client = cozepy.Coze(cozepy.TokenAuth("key"), base_url=server.url)

        def say(text, session=None):
            asked = [cozepy.Message.build_user_question_text(text)]
            return list(
                client.chat.stream(
                    bot_id="b", user_id="u", additional_messages=asked, conversation_id=session
                )
            )

        events = say("Again", say("Hello")[0].chat.conversation_id)
        failed = say("Fail")[-1]
    deltas = [e.message.content for e in events if e.event == kinds.CONVERSATION_MESSAGE_DELTA]
    assert "".join(deltas) == "I have heard 3 turns."
    assert (events[-1].chat.usage.input_count, events[-1].chat.usage.output_count) == (7, 3)
    assert failed.chat.last_error.msg == "no such bot"


def test_ragflow_s_sdk_holds_a_conversation():
    sdk = pytest.importorskip("ragflow_sdk")
    with ScriptedServer(counting) as server:
        session = sdk.Chat(sdk.RAGFlow("key", server.url), {"id": "b"}).create_session()
        (whole,) = session.ask("Hello", stream=False)
        pieces = list(session.ask("Again", stream=True))
    assert whole.content == "I have heard 1 turns."
    assert "".join(piece.content for piece in pieces) == "I have heard 3 turns."
    assert pieces[-1].reference[0]["content"] == "A passage"
