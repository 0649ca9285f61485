"""The embedded model's token log-probabilities, on a tiny network with random weights."""

import ctranslate2
import pytest
from models.test_local_kit import ask, local, one_thread, request, write_model  # noqa: F401

from stakes.models.local.advance import advance
from stakes.models.local.cache import locate, read_card
from stakes.models.local.jobs import Batch, Generation
from stakes.models.local.prompts import Prompter


def test_log_probabilities_spell_the_reply_and_are_those_of_ctranslate2(tmp_path, monkeypatch):
    monkeypatch.setenv("STAKES_CACHE", str(tmp_path / "cache"))
    tiny = write_model(tmp_path / "tiny")
    asked = [request("Hello", max_tokens=12), request("Hello", max_tokens=12, logprobs=True)]
    ((plain, scored),) = ask(local(tiny), asked)
    assert not plain.logprobs
    assert "".join(token for token, _ in scored.logprobs) == scored.text == plain.text

    folder = locate(str(tiny)).converted
    card, prompt = read_card(folder), (5, 6, 7)
    (job,) = advance(
        Batch(folder, card.shape, (), (Generation(prompt, 8, temperature=2, logprobs=()),))
    )
    generator = ctranslate2.Generator(str(folder), intra_threads=1)
    (expected,) = generator.score_batch([list(map(str, prompt + job.made))])
    assert job.logprobs == pytest.approx(expected.log_probs[-8:], abs=1e-3)

    prompter = Prompter(folder, card.chat, "tiny")
    tokens = prompter.encode(request("京").messages)
    assert "京" in prompter.spell(tokens)
