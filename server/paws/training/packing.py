"""Turns chats into rows of tokens, in which examples that begin alike pay for that beginning once.

Most of a prompt is the list of tools, and many requests are made over the same list. A row holds the shared
beginning and then each example's own part. Every token keeps the position that it has in its own example, and
sees only the shared part and its own, so the loss is that of the examples taken one by one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from paws.training.chats import Chat

ATTENTION = "paws_shared_beginning"
# A row's activations are all in memory at once.
ROW_TOKENS = 1536
LEAST_SHARED = 48
PLAIN_ATTENTION = {"llama", "mistral", "qwen2", "qwen3"}


@dataclass(frozen=True)
class Example:
    prompt: list[int]
    answer: list[int]

    def __len__(self) -> int:
        return len(self.prompt) + len(self.answer)


@dataclass(frozen=True)
class Row:
    tokens: list[int]
    positions: list[int]
    parts: list[int]
    """The length of the shared beginning, then that of each example's own part."""
    scored: list[int]
    """The places whose next token is part of an answer."""

    @property
    def examples(self) -> int:
        return len(self.parts) - 1


def tokenize(chat: Chat, tokenizer: Any) -> Example:
    prompt = tokenizer.apply_chat_template(chat[:-1], tokenize=False, add_generation_prompt=True)
    whole = tokenizer.apply_chat_template(chat, tokenize=False)
    answer = whole[len(prompt) :].rstrip() if whole.startswith(prompt) else chat[-1]["content"] + tokenizer.eos_token
    return Example(*(tokenizer.encode(text, add_special_tokens=False) for text in (prompt, answer)))


def pack(examples: Iterable[Example], most_in_a_row: int) -> list[Row]:
    groups: list[list[Example]] = []
    for example in sorted(examples, key=lambda example: example.prompt):
        if groups and len(groups[-1]) < most_in_a_row and _gains_by(groups[-1], example):
            groups[-1].append(example)
        else:
            groups.append([example])
    return [_row(group) for group in groups]


def _gains_by(group: list[Example], example: Example) -> bool:
    shared = _shared_length([*group, example])
    length = shared + sum(len(member) - shared for member in [*group, example])
    keeps_what_is_shared = len(group) == 1 or shared > _shared_length(group) - LEAST_SHARED
    return shared >= max(LEAST_SHARED, len(example.prompt) // 3) and keeps_what_is_shared and length <= ROW_TOKENS


def _shared_length(group: Sequence[Example]) -> int:
    """A prompt's last token is never shared, because it is scored on the first token of its own answer."""
    columns = list(zip(*(example.prompt[:-1] for example in group), strict=False))
    return next((place for place, column in enumerate(columns) if len(set(column)) > 1), len(columns))


def _row(group: list[Example]) -> Row:
    shared = _shared_length(group)
    tokens, positions = group[0].prompt[:shared], list(range(shared))
    scored: list[int] = []
    for example in group:
        tokens += example.prompt[shared:] + example.answer
        positions += range(shared, len(example))
        scored += range(len(tokens) - len(example.answer) - 1, len(tokens) - 1)
    return Row(tokens, positions, [shared, *(len(example) - shared for example in group)], scored)


def enable_sharing(model: Any) -> bool:
    """Whether rows may hold several examples. Recurrent and sliding-window layers would not keep them apart."""
    from transformers import AttentionInterface

    if model.config.model_type not in PLAIN_ATTENTION or getattr(model.config, "sliding_window", None):
        return False
    AttentionInterface.register(ATTENTION, _attend)
    model.set_attn_implementation(ATTENTION)
    return True


def _attend(
    _layer: Any, query: Any, key: Any, value: Any, _mask: Any, *, scaling: float, parts: list[int], **_rest: Any
) -> tuple[Any, None]:
    """Part by part: one mask over the whole row would cost the square of its length."""
    import torch

    queries, keys, values = (tensor.split(parts, dim=2) for tensor in (query, key, value))
    outputs = []
    for number, own in enumerate(queries):
        seen = [torch.cat([each[0], each[number]], dim=2) if number else each[0] for each in (keys, values)]
        visible = torch.ones(own.shape[2], seen[0].shape[2], dtype=torch.bool, device=own.device)
        visible = visible.tril(parts[0] if number else 0)
        outputs.append(
            torch.nn.functional.scaled_dot_product_attention(own, *seen, visible, scale=scaling, enable_gqa=True)
        )
    return torch.cat(outputs, dim=2).transpose(1, 2), None


def answer_loss(model: Any, row: Row) -> Any:
    """The sum over the answers' tokens. Logits, a fifth of a small model's cost, are worked out only there."""
    import torch

    tokens, positions, scored = (
        torch.tensor(each, device=model.device) for each in (row.tokens, row.positions, row.scored)
    )
    shares = model.config._attn_implementation == ATTENTION
    layout = {"parts": row.parts, "position_ids": positions[None]} if shares else {}
    logits = model(input_ids=tokens[None], logits_to_keep=scored, use_cache=False, **layout).logits[0]
    if len(logits) != len(scored):  # Some architectures ignore logits_to_keep.
        logits = logits[scored]
    return torch.nn.functional.cross_entropy(logits.float(), tokens[scored + 1], reduction="sum")
