"""The providers' own SDKs read the scripted server, so it speaks their protocols and not ours."""

import asyncio
import json
from collections.abc import Iterator

import anthropic
import openai
import pytest
from google import genai
from google.genai import errors, types
from models.calls import ask, streamed_or_not
from pydantic import TypeAdapter

from stakes import Chat, Transcript
from stakes.messages import Message, Tool, Usage
from stakes.testing import Fail, Say, ScriptedServer, ToolCall

USAGE = Usage(input=20, cached=80, output=50, reasoning=40)
ASKED = (Message("system", "Be brief."), Message("user", "2 + 2?"))
USER = [{"role": "user", "content": "2 + 2?"}]


def with_openai(url, stream):
    request = {"model": "m", "messages": [{"role": "system", "content": "Be brief."}, *USER]}
    with openai.OpenAI(base_url=url, api_key="none", max_retries=0) as client:
        if stream:
            options = {"stream": True, "stream_options": {"include_usage": True}}
            chunks = list(client.chat.completions.create(**request, **options))
            parts = [chunk.choices[0].delta for chunk in chunks[:-1]]
            finish = chunks[-2].choices[0].finish_reason
        else:
            chunks = [client.chat.completions.create(**request)]
            parts, finish = [chunks[0].choices[0].message], chunks[0].choices[0].finish_reason
    for chunk in chunks:
        type(chunk).model_validate(chunk.to_dict())  # the SDK itself does not check
    usage = chunks[-1].usage
    return (
        "".join(part.content or "" for part in parts),
        "".join(getattr(part, "reasoning_content", "") for part in parts),
        finish,
        (usage.prompt_tokens, usage.prompt_tokens_details.cached_tokens, usage.completion_tokens),
    )


def with_anthropic(url, stream):
    request = {"model": "m", "max_tokens": 99, "system": "Be brief.", "messages": USER}
    with anthropic.Anthropic(base_url=url, api_key="none", max_retries=0) as client:
        if stream:
            with client.messages.stream(**request) as events:
                message = events.get_final_message()
        else:
            message = client.messages.create(**request)
            type(message).model_validate(message.to_dict())
    (thinking, text), usage = message.content, message.usage
    cached = usage.cache_read_input_tokens
    counts = (usage.input_tokens + cached, cached, usage.output_tokens)
    return text.text, thinking.thinking, message.stop_reason, counts


def with_google(url, stream):
    config = types.GenerateContentConfig(system_instruction="Be brief.")
    request = {"model": "m", "contents": "2 + 2?", "config": config}
    options = types.HttpOptions(base_url=url)
    with genai.Client(api_key="none", vertexai=False, http_options=options) as client:
        if stream:
            chunks = list(client.models.generate_content_stream(**request))
        else:
            chunks = [client.models.generate_content(**request)]
    parts = [part for chunk in chunks for part in chunk.candidates[0].content.parts]
    usage = chunks[-1].usage_metadata
    output = usage.candidates_token_count + usage.thoughts_token_count
    return (
        "".join(part.text for part in parts if not part.thought),
        "".join(part.text for part in parts if part.thought),
        chunks[-1].candidates[0].finish_reason.value,
        (usage.prompt_token_count, usage.cached_content_token_count, output),
    )


FINISHES = {
    with_openai: {"stop": "stop", "truncated": "length", "blocked": "content_filter"},
    with_anthropic: {"stop": "end_turn", "truncated": "max_tokens", "blocked": "refusal"},
    with_google: {"stop": "STOP", "truncated": "MAX_TOKENS", "blocked": "SAFETY"},
}


@streamed_or_not
@pytest.mark.parametrize("finish", ["stop", "truncated", "blocked"])
@pytest.mark.parametrize("sdk", FINISHES)
def test_an_sdk_reads_a_reply(sdk, finish, stream):
    with ScriptedServer(Say("It is 四.", reasoning="Add them.", finish=finish, usage=USAGE)) as s:
        assert sdk(s.url, stream) == (
            "It is 四.",
            "Add them.",
            FINISHES[sdk][finish],
            (100, 80, 50),
        )
    assert [(r.messages, r.model, r.stream) for r in s.requests] == [(ASKED, "m", stream)]


@streamed_or_not
@pytest.mark.parametrize(
    ("sdk", "status", "kind"),
    [
        (with_openai, 401, openai.AuthenticationError),
        (with_openai, 429, openai.RateLimitError),
        (with_anthropic, 404, anthropic.NotFoundError),
        (with_anthropic, 429, anthropic.RateLimitError),
        (with_google, 429, errors.ClientError),
        (with_google, 503, errors.ServerError),
    ],
)
def test_an_sdk_reads_an_error(sdk, status, kind, stream):
    with ScriptedServer(Fail(status, "not today")) as s, pytest.raises(kind, match="not today"):
        sdk(s.url, stream)


@pytest.mark.parametrize(
    ("sdk", "kind"),
    [
        (with_openai, openai.APIError),
        (with_anthropic, anthropic.APIError),
        (with_google, errors.APIError),
    ],
)
def test_an_sdk_reads_an_error_inside_a_stream(sdk, kind):
    script = Fail(500, "not today", how="inside")
    with ScriptedServer(script) as server, pytest.raises(kind, match="not today"):
        sdk(server.url, stream=True)


SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
WEATHER = {"name": "weather", "description": "Looks it up."}


def calls_with_openai(url, stream):
    tools = [{"type": "function", "function": WEATHER | {"parameters": SCHEMA}}]
    request = {"model": "m", "messages": USER, "tools": tools, "logprobs": True}
    with openai.OpenAI(base_url=url, api_key="none", max_retries=0) as client:
        if stream:
            with client.chat.completions.stream(**request) as events:
                completion = events.get_final_completion()
        else:
            completion = client.chat.completions.create(**request)
            type(completion).model_validate(completion.to_dict())
    (choice,) = completion.choices
    assert choice.finish_reason == "tool_calls"
    functions = [call.function for call in choice.message.tool_calls]
    tokens = [(token.token, token.logprob) for token in choice.logprobs.content]
    return [ToolCall(f.name, json.loads(f.arguments)) for f in functions], tokens


def calls_with_anthropic(url, stream):
    tools = [WEATHER | {"input_schema": SCHEMA}]
    request = {"model": "m", "max_tokens": 99, "messages": USER, "tools": tools}
    with anthropic.Anthropic(base_url=url, api_key="none", max_retries=0) as client:
        if stream:
            with client.messages.stream(**request) as events:
                message = events.get_final_message()
        else:
            message = client.messages.create(**request)
            type(message).model_validate(message.to_dict())
    assert message.stop_reason == "tool_use"
    return [ToolCall(block.name, block.input) for block in message.content[1:]], None


def calls_with_google(url, stream):
    declared = types.FunctionDeclaration(**WEATHER, parameters_json_schema=SCHEMA)
    tools = [types.Tool(function_declarations=[declared])]
    config = types.GenerateContentConfig(tools=tools, response_logprobs=True)
    request = {"model": "m", "contents": "2 + 2?", "config": config}
    options = types.HttpOptions(base_url=url)
    with genai.Client(api_key="none", vertexai=False, http_options=options) as client:
        if stream:
            chunks = list(client.models.generate_content_stream(**request))
        else:
            chunks = [client.models.generate_content(**request)]
    results = filter(None, (chunk.candidates[0].logprobs_result for chunk in chunks))
    tokens = [(t.token, t.log_probability) for r in results for t in r.chosen_candidates]
    return [ToolCall(call.name, call.args) for call in chunks[-1].function_calls], tokens


@streamed_or_not
@pytest.mark.parametrize("sdk", [calls_with_openai, calls_with_anthropic, calls_with_google])
def test_an_sdk_offers_tools_and_reads_calls_and_logprobs(sdk, stream):
    calls = [ToolCall("weather", {"city": "San José"}), ToolCall("weather", {"city": "北京"})]
    with ScriptedServer(Say("One moment", tool_calls=calls, logprobs=[-0.5, -2])) as server:
        read, tokens = sdk(server.url, stream)
    assert read == calls
    assert tokens == (None if sdk is calls_with_anthropic else [("One", -0.5), (" moment", -2)])
    assert server.requests[0].tools == (Tool(**WEATHER, parameters=SCHEMA),)


def looks_it_up(request):
    if request.results:
        return " ".join(result for _, result in request.results)
    calls = [ToolCall("weather", {"city": city}) for city in ("Oslo", "Lima")]
    return Say("One moment", reasoning="Two cities.", tool_calls=calls)


def loop_with_responses(url, stream, forget=False):
    def create(items):
        request = {"model": "m", "input": items, "tools": tools, "store": False}
        if stream:
            with client.responses.stream(**request) as events:
                return events.get_final_response()
        response = client.responses.create(**request)
        return type(response).model_validate(response.to_dict())

    tools = [WEATHER | {"type": "function", "parameters": SCHEMA}]
    with openai.OpenAI(base_url=url, api_key="none", max_retries=0) as client:
        output = create(USER).output
        results = [
            {
                "type": "function_call_output",
                "call_id": call.call_id,
                "output": call.arguments[10:14],
            }
            for call in output[2:]
        ]
        return create([*USER, *output[forget:], *results]).output_text


def loop_with_anthropic(url, stream, forget=False):
    def create(messages):
        request = {"model": "m", "max_tokens": 99, "messages": messages}
        if stream:
            with client.messages.stream(**request) as events:
                return events.get_final_message().content
        return client.messages.create(**request).content

    with anthropic.Anthropic(base_url=url, api_key="none", max_retries=0) as client:
        blocks = create(USER)
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": call.input["city"]}
            for call in blocks[2:]
        ]
        said = {"role": "assistant", "content": blocks[forget:]}
        return create([*USER, said, {"role": "user", "content": results}])[0].text


def loop_with_google(url, stream, forget=False):
    def create(contents):
        if stream:
            chunks = list(client.models.generate_content_stream(model="m", contents=contents))
        else:
            chunks = [client.models.generate_content(model="m", contents=contents)]
        return [part for chunk in chunks for part in chunk.candidates[0].content.parts]

    options = types.HttpOptions(base_url=url)
    with genai.Client(api_key="none", vertexai=False, http_options=options) as client:
        parts = create(["2 + 2?"])
        if forget:
            parts[-2].thought_signature = None
        results = [
            types.Part.from_function_response(
                name=call.name, response={"output": call.args["city"]}
            )
            for call in (part.function_call for part in parts[-2:])
        ]
        said = [types.ModelContent(parts), types.UserContent(results)]
        return "".join(part.text for part in create([types.UserContent("2 + 2?"), *said]))


@streamed_or_not
@pytest.mark.parametrize("sdk", [loop_with_responses, loop_with_anthropic, loop_with_google])
def test_an_sdk_runs_a_tool_loop_and_must_send_reasoning_back(sdk, stream):
    refusals = (openai.BadRequestError, anthropic.BadRequestError, errors.ClientError)
    with ScriptedServer(looks_it_up) as server:
        assert sdk(server.url, stream) == "Oslo Lima"
        with pytest.raises(refusals, match=r"passed back|thoughtSignature"):
            sdk(server.url, stream, forget=True)


@pytest.mark.parametrize(
    ("protocol", "field", "kind"),
    [
        ("openai", "messages", openai.types.chat.ChatCompletionMessageParam),
        ("responses", "input", openai.types.responses.ResponseInputItemParam),
        ("anthropic", "messages", anthropic.types.MessageParam),
        ("gemini", "contents", types.Content),
    ],
)
def test_our_tool_turns_are_of_the_sdks_own_types(protocol, field, kind):
    tools = (Tool(**WEATHER, parameters=SCHEMA),)
    with ScriptedServer(looks_it_up) as server:
        model = server.model(protocol=protocol)

        async def send(said):
            return await asyncio.to_thread(ask, model, messages=said.sent, tools=tools)

        async def talk():
            chat = await Chat(Transcript(), send).ask("Weather?")
            return await chat.answer(["cold", "mild"])

        assert asyncio.run(talk()).reply.text == "cold mild"
    adapter = TypeAdapter(kind)
    for turn in server.requests[1].body[field]:
        valid = dict(adapter.validate_python(turn))
        # A list is checked only as it is read.
        assert all(list(part) for part in valid.values() if isinstance(part, Iterator))
