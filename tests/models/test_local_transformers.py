"""Holds the embedded model to transformers. Opt in with STAKES_COMPARE_TRANSFORMERS=1."""

import os

import numpy as np
import pytest
from models.test_local_kit import (  # noqa: F401
    SMALL,
    VARIANTS,
    ask,
    local,
    one_thread,
    request,
    write_model,
)

from stakes.models.local.cache import locate
from stakes.models.local.network import KeyValueCache, Network
from stakes.models.local.prepare import prepare

pytestmark = pytest.mark.skipif(
    os.environ.get("STAKES_COMPARE_TRANSFORMERS") != "1",
    reason="needs torch, transformers and STAKES_COMPARE_TRANSFORMERS=1",
)

MAX_TOKENS = 32
CONVERSATIONS = [
    ["What is the capital of France?"],
    ["What is 17 times 23?"],
    ["Write a Python function that reverses a string."],
    ["Name three planets."],
    ["Translate 'good morning' into German."],
    ["Is a tomato a fruit? Answer yes or no."],
    ["中国的首都是哪里？"],
    ["请用一句话解释什么是利息。"],
    ["Choose one.\nA. 50 dollars for sure\nB. 120 dollars with a chance of 50%"],
    ["A patient weighs 70 kg and the dose is 5 mg a kilogram. What is the dose?"],
    ["Hi"],
    ["  Spaces,\ttabs and\n\nblank lines  "],
    ["What does 🙂 mean?"],
    ['Fix this JSON: {"a": 1,}'],
    ["Write two lines of verse about rain."],
    ["Summarise: " + "The committee met on Monday and postponed the vote. " * 12],
    ["Who wrote Hamlet?", "Shakespeare.", "Are you sure? I think it was Marlowe."],
    ["What is 2 + 2?", "4", "And twice that?"],
    ["My name is Ana.", "Hello, Ana.", "I live in Porto.", "Lovely.", "Where do I live?"],
    ["Combien font deux et trois ?"],
]


def test_greedy_replies_equal_those_of_transformers():
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    # So low a temperature is greedy too, but goes through the code that samples.
    greedy, cold = ask(
        local(SMALL),
        *(
            [request(*turns, max_tokens=MAX_TOKENS, temperature=heat) for turns in CONVERSATIONS]
            for heat in (0, 1e-12)
        ),
    )
    tokenizer = AutoTokenizer.from_pretrained(SMALL)
    model = AutoModelForCausalLM.from_pretrained(SMALL, dtype=torch.float32)
    expected = []
    for turns in CONVERSATIONS:
        messages = [{"role": m.role, "content": m.content} for m in request(*turns).messages]
        prompt = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        length = prompt["input_ids"].shape[1]
        made = model.generate(**prompt, do_sample=False, max_new_tokens=MAX_TOKENS)[0, length:]
        text = tokenizer.decode(made, skip_special_tokens=True)
        expected.append((text.strip(), length, len(made)))
    for replies in (greedy, cold):
        assert [(r.text.strip(), r.usage.input, r.usage.output) for r in replies] == expected


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_supported_setting_gives_the_logits_of_transformers(tmp_path, monkeypatch, variant):
    import torch
    from transformers import AutoModelForCausalLM

    monkeypatch.setenv("STAKES_CACHE", str(tmp_path / "cache"))
    folder = write_model(tmp_path / "m", "BF16", **VARIANTS[variant])
    source, prompt = locate(str(folder)), tuple(range(30, 120))
    shape = prepare(source, lambda step: None).shape
    network = Network(source.converted, shape)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    expected = model(torch.tensor([prompt])).logits[0, -1:].detach().numpy()
    logits = network.logits(network.read([(KeyValueCache(shape), prompt)]))
    np.testing.assert_allclose(logits, expected, atol=1e-3)
