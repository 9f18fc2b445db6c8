"""`paws dataset`, `paws train` and `paws gguf`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from paws.fronts.cli.shared import say, show, with_service
from paws_schemas.errors import UsageError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def export(
    output: Annotated[Path, Argument(help="The .jsonl file to write.")],
    full: Annotated[bool, Option("--full", help="Use the full brief, with the language reference.")] = False,
) -> None:
    """Write the requests and plans of succeeded runs, and their repairs, as chat-format JSONL."""
    from paws.training.chats import write_chats
    from paws.training.history import export_runs

    found = with_service(lambda service: export_runs(service, short=not full))
    for reason, runs in found.left_out.items():
        say(f"Runs left out because {reason}: {runs}")
    if not found.chats:
        raise UsageError(
            "nothing_to_export",
            "No succeeded run has both a request and a plan to learn from.",
            "Run some with `paws run --prompt`, or use `paws dataset synthesize`.",
        )
    write_chats(output, found.chats)
    show(f"Wrote {output}. Examples: {len(found.chats)}. Runs: {found.runs}.")


def synthesize(
    output: Annotated[Path, Argument(help="The folder to write to.")],
    count: Annotated[int, Option(min=1, help="Examples to train on.")] = 4000,
    held_out: Annotated[int, Option(min=0, help="Examples with other tools or phrasings, to measure on.")] = 200,
    catalog: Annotated[Path | None, Option(help="A catalog as JSON, in place of the configured tools.")] = None,
    invented: Annotated[float, Option(min=0, max=1, help="The share of requests over invented tools.")] = 0.6,
    seed: int = 0,
) -> None:
    """Make requests and checked plans over the tools, with no model."""
    from paws.training.catalogs import configured_catalog, read_catalog
    from paws.training.synthesis import dataset

    tools = read_catalog(catalog) if catalog else with_service(configured_catalog)
    made = dataset.synthesize(tools, count, held_out, invented, seed)
    dataset.write_dataset(made, output)
    show(f"Wrote {len(made.training)} examples to {output / 'train.jsonl'}, and held out {len(made.held_out)}.")
    show(f"The checker refused {made.refused} drafts. Tools held out: {', '.join(made.held_out_tools) or 'none'}.")


def train(
    data: Annotated[list[Path], Argument(help="Chat-format .jsonl files.")],
    output: Annotated[Path, Option(help="The folder for the model. Training goes on from a checkpoint in it.")],
    model: Annotated[str, Option(help="A Hugging Face chat model, by name or folder.")] = DEFAULT_MODEL,
    epochs: Annotated[float, Option(min=0.001, help="Stop after this many passes over the data.")] = 1,
    steps: Annotated[int | None, Option(min=1, help="Stop after this many steps in all.")] = None,
    minutes: Annotated[float | None, Option(min=0.001, help="Stop after this much training in all.")] = None,
    batch: Annotated[int, Option(min=1, help="The least number of examples in a step.")] = 4,
    rank: Annotated[int, Option(min=1, max=1024, help="LoRA's rank.")] = 16,
    learning_rate: Annotated[float, Option(min=0, help="At its peak. Larger models want about 0.0002.")] = 1e-3,
    max_tokens: Annotated[int, Option(min=1, help="Longer examples are left out.")] = 4096,
    threads: Annotated[int | None, Option(min=1, help="CPU threads; by default, one a core.")] = None,
    seed: int = 0,
) -> None:
    """Tune a model to write plans, with LoRA, on a GPU if there is one."""
    from paws.training import finetune

    job = finetune.Training(
        data, output, model, epochs, steps, minutes, batch, rank, learning_rate, max_tokens, threads, seed
    )
    done = finetune.train(job, say)
    show(
        f"Trained on {done.examples} examples ({done.tokens} tokens) in {done.steps} steps and "
        f"{done.seconds / 60:.1f} minutes, {done.cpu_seconds / 60:.1f} of CPU. The model is in {output / 'model'}."
    )


def gguf(
    model: Annotated[str, Argument(help="A llama-architecture model, by Hugging Face name or folder.")],
    output: Annotated[Path, Argument(help="The .gguf file to write.")],
) -> None:
    """Convert a model for llama.cpp."""
    from paws.training.gguf_export import export_gguf

    export_gguf(model, output)
    show(f"Wrote {output}. Serve it with: llama-server --model {output} --port 8080")
