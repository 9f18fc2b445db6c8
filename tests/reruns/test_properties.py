"""Random plans, edited at random: each rerun ends as a fresh run does, and the family pays nobody too often."""

import random
from collections import Counter
from pathlib import Path

import pytest

from tests.support.engine import plan

PEOPLE = ["ann", "bob", "cy", "dan"]
FILES = ["a.txt", "out/b.txt", "{docs}/price.txt"]
RERUNS = 4


def random_call(chance, in_loop):
    file, other = (f'"{each}"' for each in chance.sample(FILES, 2))
    words = chance.choice(["{title}", "{last}", "x", *["{who}", "{who} {last}"] * in_loop])
    calls = [
        f'files.write\nWITH path: {file}, content: "{words[:5] if words == "{who} {last}" else words}"',
        f'files.append\nWITH path: {file}, content: "{words};"',
        f"files.read\nWITH path: {file}",
        f"files.copy\nWITH source: {file}, destination: {other}, overwrite: true",
        f"files.move\nWITH source: {file}, destination: {other}, overwrite: true",
        f'files.write\nWITH path: "out/{"{who}" if in_loop else "z"}.txt", content: "{words}"',
        'files.list\nWITH pattern: "**/*.txt"',
        *[f't.do\nWITH value: "{words}"'] * 2,
    ]
    return chance.choice(calls)


def random_block(chance):
    """One call, or a list of them for a loop."""
    if chance.random() < 0.5:
        return random_call(chance, False)
    return [random_call(chance, True) for _ in range(chance.randint(1, 3))]


def text_of(blocks):
    lines, last, shown = ['SET start TO "start"'], "start", []

    def step(label, call, before):
        name = f"v{label.replace('.', '_')}"
        lines.extend([f"Step {label}: Do", f"USE {call.replace('{last}', f'{{{before}}}')}", f"SAVE AS {name}"])
        lines.append("IF it fails THEN skip" if call.startswith("files") else "")
        if call.startswith("files.list"):
            lines.append(f'SET {name}_text TO join([f.name FOR EACH f IN {name}], " ")')
        elif call.startswith(("files.read", "t.do")):
            lines.append(f'SET {name}_text TO slice(default({name}, "none"), 1, 40)')
        else:
            return before
        return f"{name}_text"

    for number, block in enumerate(blocks, 1):
        if isinstance(block, str):
            last = step(str(number), block, last)
            shown.append(last)
            continue
        lines += [f"Step {number}: Each", "FOR EACH who IN rows"]
        inner = last
        for position, call in enumerate(block, 1):
            inner = step(f"{number}.{position}", call, inner)
        lines += [f"COLLECT {inner} AS all{number}", "END"]
        shown.append(f"all{number}")
    lines.append(f"RESULT shown: [{', '.join(shown)}]")
    return plan("\n".join(lines), "t: execute\nfiles: execute", 'resource docs: "docs"\nrows: []\ntitle: "one"')


def edited(chance, blocks, inputs, docs):
    blocks, inputs = list(blocks), dict(inputs)
    for edit in chance.sample(
        ["rows", "rows", "title", "insert", "remove", "reorder", "resource"], chance.randint(1, 2)
    ):
        if edit == "rows":
            inputs["rows"] = chance.choices(PEOPLE, k=chance.randint(0, 4))
        elif edit == "title":
            inputs["title"] = chance.choice(["one", "two"])
        elif edit == "insert":
            blocks.insert(chance.randint(0, len(blocks)), random_block(chance))
        elif edit == "remove" and len(blocks) > 1:
            del blocks[chance.randrange(len(blocks))]
        elif edit == "reorder":
            chance.shuffle(blocks)
        elif edit == "resource":
            (docs / chance.choice(["price.txt", "new.txt"])).write_text("9" * chance.randint(1, 30), encoding="utf-8")
    return blocks, inputs


def files_of(status):
    top = Path(status.workspace)
    return {path.relative_to(top).as_posix(): path.read_bytes() for path in top.rglob("*.txt")}


async def check_family(engine, tools, folder, seed):
    chance, docs = random.Random(seed), folder / "docs"
    docs.mkdir(parents=True)
    (docs / "price.txt").write_text("10", encoding="utf-8")
    paid, asked_for, family = Counter(), Counter(), []

    async def run(blocks, inputs, **more):
        tools.calls.clear()
        status = await engine.run(text_of(blocks), inputs=inputs, file=folder / "plan.aol", cwd=folder, **more)
        assert status.state == "succeeded", (seed, status.questions, status.error)
        return status, Counter(tools.values("do"))

    blocks, inputs = [random_block(chance) for _ in range(chance.randint(2, 4))], {"rows": PEOPLE[:3], "title": "one"}
    source = None
    for _ in range(RERUNS + 1):
        status, effects = await run(blocks, inputs, from_run=source)
        fresh, wanted = await run(blocks, inputs) if source else (status, effects)
        assert (status.results, files_of(status)) == (fresh.results, files_of(fresh)), (seed, text_of(blocks))
        paid, asked_for = paid + effects, asked_for | wanted
        assert paid == asked_for, (seed, text_of(blocks))
        family.append((status, files_of(status), blocks, inputs))
        parent, _, blocks, inputs = chance.choice(family)
        source, (blocks, inputs) = parent.run_id, edited(chance, blocks, inputs, docs)
    assert all(files_of(status) == files for status, files, *_ in family), seed


@pytest.mark.parametrize("seeds", [range(8), range(8, 16)], ids=str)
async def test_a_rerun_ends_as_a_fresh_run_and_repeats_no_effect(engine, tools, tmp_path, seeds):
    for seed in seeds:
        await check_family(engine, tools, tmp_path / str(seed), seed)
