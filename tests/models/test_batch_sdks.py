"""The providers' own SDKs use the scripted server's batch APIs."""

import json
import time

import anthropic
import openai
import pytest
from google import genai

from stakes.testing import Fail, Say, ScriptedServer

STEPS = {"good": "4", "bad": Fail(400, "no"), "late": Fail(how="hang"), "slow": Say(delay=60)}


@pytest.fixture
def server():
    with ScriptedServer(lambda request: STEPS[request.prompt]) as server:
        yield server


def until(ask, is_done):
    for _ in range(500):
        if is_done(batch := ask()):
            return batch
        time.sleep(0.01)
    pytest.fail("the batch never ended")


def valid(value):
    return type(value).model_validate(value.to_dict())  # the SDKs themselves do not check


def user(text):
    return [{"role": "user", "content": text}]


@pytest.mark.parametrize(
    ("url", "field"), [("chat/completions", "messages"), ("responses", "input")]
)
def test_openai(server, url, field):
    def start(*prompts):
        line = {"method": "POST", "url": f"/v1/{url}"}
        lines = [line | {"custom_id": p, "body": {"model": "m", field: user(p)}} for p in prompts]
        content = "\n".join(map(json.dumps, lines)).encode()
        file = valid(client.files.create(file=("in.jsonl", content), purpose="batch"))
        given = {"input_file_id": file.id, "endpoint": f"/v1/{url}", "completion_window": "24h"}
        return valid(client.batches.create(**given)).id

    def rows(file):
        return [json.loads(row) for row in client.files.content(file).text.splitlines()]

    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="none", max_retries=0) as client:
        first, second = start("good", "bad", "late"), start("slow")
        batch = valid(
            until(lambda: client.batches.retrieve(first), lambda b: b.status == "expired")
        )
        assert [row["custom_id"] for row in rows(batch.output_file_id)] == ["good"]
        late, bad = rows(batch.error_file_id)
        assert (late["error"]["code"], bad["response"]["status_code"]) == ("batch_expired", 400)
        assert client.batches.cancel(second).status == "cancelled"
        assert [each.id for each in client.batches.list(limit=1)] == [second, first]


def test_anthropic(server):
    def start(*prompts):
        params = {"model": "m", "max_tokens": 9}
        lines = [{"custom_id": p, "params": params | {"messages": user(p)}} for p in prompts]
        return valid(api.create(requests=lines)).id

    with anthropic.Anthropic(base_url=server.url, api_key="none", max_retries=0) as client:
        api = client.messages.batches
        first, second = start("good", "bad", "late"), start("slow")
        valid(until(lambda: api.retrieve(first), lambda b: b.processing_status == "ended"))
        results = {row.custom_id: valid(row).result for row in api.results(first)}
        assert results["good"].message.content[0].text == "4"
        assert (results["bad"].error.error.message, results["late"].type) == ("no", "expired")
        assert api.cancel(second).request_counts.canceled == 1
        assert [each.id for each in api.list(limit=1)] == [second, first]


def test_gemini(server):
    def start(*prompts):
        lines = [{"contents": p, "metadata": {"key": p}} for p in prompts]
        return client.batches.create(model="m", src=lines, config={"display_name": prompts[0]}).name

    def ended(name):
        return until(lambda: client.batches.get(name=name), lambda b: "RUNNING" not in b.state.name)

    with genai.Client(api_key="none", http_options={"base_url": server.url}) as client:
        first, second, third = start("good", "bad"), start("late"), start("slow")
        good, bad = ended(first).dest.inlined_responses
        assert (good.response.text, good.metadata, bad.error.code) == ("4", {"key": "good"}, 3)
        assert (ended(second).state.name, ended(second).dest) == ("JOB_STATE_EXPIRED", None)
        client.batches.cancel(name=third)
        assert ended(third).state.name == "JOB_STATE_CANCELLED"
        listed = client.batches.list(config={"page_size": 2})
        assert [each.display_name for each in listed] == ["slow", "late", "good"]
