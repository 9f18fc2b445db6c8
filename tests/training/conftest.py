from importlib.util import find_spec

import pytest

from paws.training.chats import write_chats
from paws.training.synthesis.dataset import synthesize
from tests.support.parts import require
from tests.training.tools import CATALOG

TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


@pytest.fixture(scope="session")
def chats():
    return [sample.chat for sample in synthesize(CATALOG, 12, 0).training]


@pytest.fixture(scope="session")
def data(chats, tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "train.jsonl"
    write_chats(path, chats)
    return path


@pytest.fixture(scope="session")
def tiny_model(chats, tmp_path_factory):
    """A real llama with random weights, small enough to train in a second."""
    require(all(map(find_spec, ("torch", "transformers", "peft", "gguf"))), "the train extra")
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    folder = tmp_path_factory.mktemp("tiny")
    pieces = ByteLevelBPETokenizer()
    texts = [message["content"] for chat in chats for message in chat]
    pieces.train_from_iterator(texts, 600, show_progress=False, special_tokens=["<|im_start|>", "<|im_end|>"])
    pieces.save(str(folder / "tokenizer.json"))
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json"), eos_token="<|im_end|>", chat_template=TEMPLATE
    )
    tokenizer.save_pretrained(folder)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=2,
        num_key_value_heads=1,
        initializer_range=0.1,
        bos_token_id=0,
        eos_token_id=1,
    )
    LlamaForCausalLM(config).save_pretrained(folder)
    return folder
