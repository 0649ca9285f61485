"""All that can be known without a call: names, URLs, keys and headers."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from models.calls import KEY, ask, spec

from stakes.errors import InputError
from stakes.models import make_model
from stakes.testing import ScriptedServer


@pytest.mark.parametrize(
    "name", ["gpt-5", "meta/llama-3:free", "qwen3:8b", "claude@20240620", "@cf/meta/llama", "模型"]
)
def test_a_name_reaches_the_server_unchanged(name):
    with ScriptedServer("4") as server:
        assert ask(server.model(name)).served == name


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("opnai/gpt-5", {}, "Did you mean openai/gpt-5.*anthropic, azure"),
        ("google/gemini-3", {}, "Did you mean gemini/gemini-3"),
        ("gpt-4o", {}, "names no provider.*openai/gpt-4o"),
        ("", {}, "names no provider"),
        ("http://me:hunter22@127.0.0.1/v1", {}, "URL alone"),
        ("openai/", {}, "has no name"),
        ("openai/gpt-5", {}, "set OPENAI_API_KEY"),
        ("gemini/g", {}, "GOOGLE_API_KEY or GEMINI_API_KEY"),
        ("azure/mine", {}, "AZURE_OPENAI_ENDPOINT"),
        ("vllm/m", {"key_env": "MY_TOKEN"}, "set MY_TOKEN"),
        ("vllm/m", {"key_env": "sk-hunter22"}, "not the key"),
        ("openai/m@http://", {}, "not valid"),
        ("openai/m@http:/127.0.0.1", {}, "not valid"),
        ("openai/m@localhost:8000/v1", {}, "not valid"),
        ("openai/m@ftp://127.0.0.1", {}, "not valid"),
        ("openai/m@http://127.0.0.1:port", {}, "not valid"),
        ("openai/m@http://[::1", {}, "not valid"),
        ("openai/m@http://127.0.0.1/a\nb", {}, "not valid"),
        ("openai/m@http://me:hunter22@127.0.0.1", {}, "credentials"),
        ("gemini/m@http://127.0.0.1?key=hunter22", {}, "credentials"),
        ("local/m@http://127.0.0.1", {}, "no @URL"),
        ("vllm/m", {"headers": {"X-A": "hunter22\r\nX-B: 1"}}, "line break"),
        ("vllm/m", {"headers": {"X-A": "中文"}}, "not ASCII"),
        ("vllm/m", {"headers": {"X A": "1"}}, "header's name"),
        ("vllm/m", {"headers": {"Content-Length": "1"}}, "cannot be set"),
        ("vllm/m", {"headers": {"X-A": "${NOT_SET_ANYWHERE}"}}, "NOT_SET_ANYWHERE"),
        ("vllm/m", {"body": {"a": object()}}, "not JSON"),
        ("zhipu/m@http://127.0.0.1", {"thinking": "high"}, "one of off, on"),
        ("anthropic/m@http://127.0.0.1", {"thinking": "on", "max_tokens": 500}, "above 1024"),
    ],
)
def test_bad_input_is_explained_without_repeating_secrets(name, settings, words):
    with pytest.raises(InputError, match=words) as caught:
        make_model(spec(name, **settings))
    assert "hunter22" not in str(caught.value)


@pytest.mark.parametrize("key", ["sk-hunter22\nmore", os.fsdecode("sk-hunter22…".encode())])
def test_a_key_that_cannot_be_sent_is_refused(monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(InputError, match="OPENAI_API_KEY") as caught:
        make_model(spec("openai/gpt-5"))
    assert "hunter22" not in str(caught.value)


def sent(provider="openai", **settings):
    with ScriptedServer("4") as server:
        assert ask(f"{provider}/m@{server.url}", **settings).text == "4"
    return server.requests[0].headers


@pytest.mark.parametrize(
    ("provider", "variable", "header", "value"),
    [
        ("openai", "OPENAI_API_KEY", "authorization", f"Bearer {KEY}"),
        ("anthropic", "ANTHROPIC_API_KEY", "x-api-key", KEY),
        ("gemini", "GEMINI_API_KEY", "x-goog-api-key", KEY),
        ("azure", "AZURE_OPENAI_API_KEY", "api-key", KEY),
        ("qwen", "DASHSCOPE_API_KEY", "authorization", f"Bearer {KEY}"),
    ],
)
def test_a_key_goes_to_its_own_provider_alone(monkeypatch, provider, variable, header, value):
    monkeypatch.setenv(variable, KEY + "\n")
    assert sent(provider)[header] == value
    assert KEY not in str([*sent("deepseek").values(), *sent("vllm").values()])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_comes_from_dotenv_unless_the_environment_has_one(monkeypatch, encoding):
    Path(".env").write_text("OPENAI_API_KEY='from-file'\r\n# 密钥\r\n", encoding=encoding)
    assert sent()["authorization"] == "Bearer from-file"
    assert "OPENAI_API_KEY" not in os.environ
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert sent()["authorization"] == f"Bearer {KEY}"


def test_users_name_the_variable_and_add_headers(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "usual")
    monkeypatch.setenv("MINE", KEY)
    assert sent(key_env="MINE")["authorization"] == f"Bearer {KEY}"
    headers = sent(headers={"Authorization": "Token ${MINE}", "X-Team": "$5 {a}"})
    assert headers.getall("authorization") == [f"Token {KEY}"]
    assert headers["x-team"] == "$5 {a}"


@pytest.mark.parametrize(
    ("provider", "variable", "path"),
    [
        ("openai", "OPENAI_BASE_URL", "/chat/completions"),
        ("anthropic", "ANTHROPIC_BASE_URL", "/v1/messages"),
        ("gemini", "GOOGLE_GEMINI_BASE_URL", "/v1beta/models/m:streamGenerateContent?alt=sse"),
        ("azure", "AZURE_OPENAI_ENDPOINT", "/openai/v1/chat/completions"),
    ],
)
def test_the_variable_of_a_providers_sdk_moves_the_endpoint(monkeypatch, provider, variable, path):
    with ScriptedServer("4") as server:
        monkeypatch.setenv(variable, server.url + "/")
        assert make_model(spec(f"{provider}/m")).describe()["endpoint"].startswith(server.url)
        assert ask(f"{provider}/m").text == "4"
    assert server.requests[0].path == path


@pytest.mark.parametrize(
    ("provider", "given", "path"),
    [
        ("openai", "/v1/", "/v1/chat/completions"),
        ("openai", "/v1/chat/completions", "/v1/chat/completions"),
        ("ollama", "", "/v1/chat/completions"),
        ("azure", "/deployments/d?api-version=1", "/deployments/d/chat/completions?api-version=1"),
        ("anthropic", "/v1", "/v1/messages"),
        ("anthropic", "/anthropic", "/anthropic/v1/messages"),
        ("gemini", "/v1", "/v1/models/m:generateContent"),
    ],
)
def test_a_base_url_is_read_in_the_forms_that_people_paste(provider, given, path):
    with ScriptedServer("4") as server:
        ask(f"{provider}/m@{server.url}{given}", stream=False)
    assert server.requests[0].path == path


def test_the_disclosure_has_the_endpoint_protocol_and_region(monkeypatch):
    monkeypatch.setenv("ZAI_API_KEY", KEY)
    assert make_model(spec("zhipu/glm-5")).describe() == {
        "endpoint": "https://open.bigmodel.cn/api/paas/v4",
        "protocol": "OpenAI Chat Completions",
        "region": "mainland China",
    }


def test_opening_a_model_imports_nothing_heavy():
    code = (
        "import sys, stakes.models as m, stakes.models.prices, stakes.models.settings as s;"
        "m.make_model(s.ModelSpec('vllm/m'));"
        "print(*{'aiohttp', 'genai_prices', 'ctranslate2', 'dotenv'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split() == []
