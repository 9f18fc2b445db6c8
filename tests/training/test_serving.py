"""What was trained is what llama.cpp serves, and llama.cpp obeys the grammar."""

import json
import os
import socket
import subprocess
from urllib.request import urlopen

import pytest

from paws.planner.grammar import grammar_for
from paws.planner.request import PlanRequest
from paws.training.finetune import Training, train
from paws.training.gguf_export import export_gguf
from paws.training.packing import tokenize
from paws_schemas.errors import UsageError
from tests.support.parts import require
from tests.training.tools import CATALOG


@pytest.fixture(scope="module")
def tuned(tiny_model, data, tmp_path_factory):
    output = tmp_path_factory.mktemp("tuned")
    train(Training([data], output, str(tiny_model), steps=2), print)
    export_gguf(str(output / "model"), output / "planner.gguf")
    return output


@pytest.fixture(scope="module")
def ask(tuned):
    program = require(os.environ.get("PAWS_TEST_LLAMA_SERVER"), "llama.cpp")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def ask(path, **body):
        with urlopen(f"http://127.0.0.1:{port}/{path}", json.dumps(body).encode(), timeout=60) as reply:
            return json.load(reply)

    command = [program, "--model", tuned / "planner.gguf", "--host", "127.0.0.1", "--port", str(port), "--threads", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            assert any(b"server is listening" in line for line in server.stderr)
            yield ask
        finally:
            server.kill()


def test_llama_cpp_predicts_what_the_trained_model_does(tuned, chats, ask):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    prompt = tokenize(chats[0], AutoTokenizer.from_pretrained(tuned / "model")).prompt
    written = ask("apply-template", messages=chats[0][:1])["prompt"]
    assert ask("tokenize", content=written, add_special=True)["tokens"] == prompt

    model = AutoModelForCausalLM.from_pretrained(tuned / "model")
    expected = model(torch.tensor([prompt])).logits[0, -1].log_softmax(0)
    (predicted,) = ask("completion", prompt=prompt, n_predict=1, n_probs=10, grammar='root ::= "a"')[
        "completion_probabilities"
    ]
    likeliest = predicted["top_logprobs"]
    assert [each["logprob"] for each in likeliest] == pytest.approx(
        [expected[each["id"]].item() for each in likeliest], abs=0.1
    )


def test_llama_cpp_holds_even_a_random_model_to_the_grammar(ask):
    grammar = grammar_for(CATALOG, PlanRequest("Do it"))
    text = ask("completion", prompt="Plan", n_predict=24, temperature=0, grammar=grammar)["content"]
    assert text.removeprefix("```aol\n").startswith(("PROVIDER\n", 'WORKFLOW "'))


def test_another_architecture_is_refused_and_leaves_no_file(tiny_model, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}', encoding="utf-8")
    with pytest.raises(UsageError, match="convert_hf_to_gguf"):
        export_gguf(str(tmp_path), tmp_path / "out.gguf")
    assert [path.name for path in tmp_path.iterdir()] == ["config.json"]
