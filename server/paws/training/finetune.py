"""LoRA on a Hugging Face chat model. Running it again with the same output goes on from the last checkpoint."""

import hashlib
import json
import math
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from paws.training.chats import Chat, read_chats
from paws.training.checkpoint import Progress, read_progress, restore_checkpoint, save_checkpoint
from paws.training.extra import require_packages
from paws.training.model_files import model_folder
from paws.training.packing import Row, answer_loss, enable_sharing, pack, tokenize
from paws_schemas.errors import UsageError

CHECKPOINT_SECONDS = 120
WARM_UP_STEPS = 10
# The rate stays at its peak, then falls to nothing over this last share of the budget.
COOL_DOWN = 0.6


@dataclass(frozen=True)
class Training:
    data: list[Path]
    output: Path
    model: str
    epochs: float = 1
    steps: int | None = None
    minutes: float | None = None
    """Training ends at the first of the three limits. Each counts earlier sittings too."""
    batch: int = 4
    rank: int = 16
    learning_rate: float = 1e-3
    max_tokens: int = 4096
    threads: int | None = None
    seed: int = 0


def train(job: Training, say: Callable[[str], None]) -> Progress:
    """Leaves `adapter/`, the merged `model/` and a checkpoint in the output folder."""
    require_packages("torch", "transformers", "peft")
    chats = [chat for path in job.data for chat in read_chats(path)]
    try:
        job.output.mkdir(parents=True, exist_ok=True)
        with FileLock(job.output / "training.lock", timeout=0):
            return _train(job, chats, say)
    except Timeout as error:
        raise UsageError(
            "training_busy", f"Another training is writing to {job.output}.", "Wait, or choose another --output."
        ) from error
    except OSError as error:
        raise UsageError(
            "training_unwritable",
            f"{job.output} cannot be written: {error}.",
            "Free some space, or choose another --output.",
        ) from error


def _train(job: Training, chats: list[Chat], say: Callable[[str], None]) -> Progress:
    import torch

    digest = hashlib.sha256(json.dumps(chats).encode()).hexdigest()
    identity = {"model": job.model, "data set": digest, "rank": str(job.rank)}
    progress = read_progress(job.output, identity)
    if job.threads:
        torch.set_num_threads(job.threads)
    torch.manual_seed(job.seed)
    model, tokenizer = _load(job)
    rows = _rows(job, chats, model, tokenizer, say)
    weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    optimizer = torch.optim.AdamW(weights.values(), betas=(0.9, 0.98), weight_decay=0, foreach=True)
    if progress.steps:
        restore_checkpoint(job.output, weights, optimizer)
        say(f"Resuming after step {progress.steps}.")

    total = sum(row.examples for row in rows)
    stream = islice(_shuffled_forever(rows, job.seed), progress.rows, None)
    saved_at = progress.seconds
    while (done := _share_done(job, progress, total)) < 1:
        rate = job.learning_rate * min(1, (progress.steps + 1) / WARM_UP_STEPS, (1 - done) / COOL_DOWN)
        _step(model, optimizer, _next_batch(stream, job.batch), rate, progress)
        done = min(1, _share_done(job, progress, total))
        say(
            f"{done:4.0%}  step {progress.steps}  loss {progress.loss:.3f}  {progress.examples} examples  "
            f"{progress.tokens / progress.seconds:.0f} tokens/s"
        )
        if done == 1 or progress.seconds - saved_at >= CHECKPOINT_SECONDS:
            save_checkpoint(job.output, identity, progress, weights, optimizer)
            saved_at = progress.seconds

    model.save_pretrained(job.output / "adapter", save_embedding_layers=False)
    model.merge_and_unload().save_pretrained(job.output / "model")
    tokenizer.save_pretrained(job.output / "model")
    return progress


def _load(job: Training) -> tuple[Any, Any]:
    import torch
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM, AutoTokenizer

    folder = model_folder(job.model)
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    # Most CPUs only emulate bfloat16, at a tenth of the speed.
    precision = torch.bfloat16 if device.type == "cuda" and torch.cuda.is_bf16_supported() else torch.float32
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder)
        model = AutoModelForCausalLM.from_pretrained(folder, dtype=precision, use_safetensors=True)
    except Exception as error:  # Each file of a model has its own reader, with its own errors.
        cause = str(error).strip().partition("\n")[0]
        raise UsageError(
            "not_a_model", f"{job.model} cannot be loaded: {cause}", "Give a chat model with safetensors weights."
        ) from error
    if not tokenizer.chat_template:
        raise UsageError("not_a_chat_model", f"{job.model} has no chat template.", "Use its instruction-tuned variant.")
    adapter = LoraConfig(r=job.rank, lora_alpha=2 * job.rank, target_modules="all-linear", task_type="CAUSAL_LM")
    return get_peft_model(model.to(device), adapter).train(), tokenizer


def _rows(job: Training, chats: list[Chat], model: Any, tokenizer: Any, say: Callable[[str], None]) -> list[Row]:
    limit = min(job.max_tokens, getattr(model.config, "max_position_embeddings", job.max_tokens))
    examples = [example for chat in chats if len(example := tokenize(chat, tokenizer)) <= limit]
    if not examples:
        raise UsageError(
            "examples_too_long", f"Every example is longer than {limit} tokens.", "Raise --max-tokens, or shorten them."
        )
    if len(examples) < len(chats):
        say(f"Leaving out {len(chats) - len(examples)} examples that are longer than {limit} tokens.")
    rows = pack(examples, job.batch if enable_sharing(model) else 1)
    say(
        f"Training on {model.device.type}: {len(examples)} examples, {sum(map(len, examples))} tokens, "
        f"packed into {sum(len(row.tokens) for row in rows)}."
    )
    return rows


def _shuffled_forever(rows: list[Row], seed: int) -> Iterator[Row]:
    for epoch in count():
        yield from random.Random(f"{seed}/{epoch}").sample(rows, len(rows))


def _next_batch(stream: Iterator[Row], examples: int) -> list[Row]:
    batch = [next(stream)]
    while sum(row.examples for row in batch) < examples:
        batch.append(next(stream))
    return batch


def _share_done(job: Training, progress: Progress, examples: int) -> float:
    return max(
        progress.examples / (job.epochs * examples),
        progress.steps / job.steps if job.steps else 0,
        progress.seconds / (60 * job.minutes) if job.minutes else 0,
    )


def _step(model: Any, optimizer: Any, batch: list[Row], rate: float, progress: Progress) -> None:
    import torch

    started, cpu_started = time.perf_counter(), time.process_time()
    scored = sum(len(row.scored) for row in batch)
    loss = 0.0
    for row in batch:
        try:
            share = answer_loss(model, row) / scored
            share.backward()
        except torch.OutOfMemoryError as error:
            raise UsageError(
                "training_memory", "The GPU ran out of memory.", "Lower --max-tokens, or use a smaller model."
            ) from error
        loss += share.item()
    if not math.isfinite(loss):
        raise UsageError(
            "training_diverged", "The loss is no longer a number.", "Run again with a lower --learning-rate."
        )
    (group,) = optimizer.param_groups
    group["lr"] = rate
    torch.nn.utils.clip_grad_norm_(group["params"], 1.0)
    optimizer.step()
    optimizer.zero_grad()

    progress.steps += 1
    progress.rows += len(batch)
    progress.examples += sum(row.examples for row in batch)
    progress.tokens += sum(len(row.tokens) for row in batch)
    progress.seconds += time.perf_counter() - started
    progress.cpu_seconds += time.process_time() - cpu_started
    progress.loss += (loss - progress.loss) / min(progress.steps, 10)
