"""Each step of a rerun sees the files as a fresh run would have them by then. `files` is the real extension."""

import json
import os
from pathlib import Path

import pytest

from tests.support.engine import plan

PROVIDER = "t: execute\nfiles: execute"
NOTE = """
    Step 1: Write
      USE files.write
      WITH path: "note.txt", content: text
    Step 2: Read
      USE files.read
      WITH path: "note.txt"
      SAVE AS note
"""
LETTERS = """
    Step 1: Each
      FOR EACH who IN rows NUMBERED n
        Step 1.1: Write
          USE files.write
          WITH path: "letter.txt", content: "Dear {who}"
        Step 1.2: Read
          USE files.read
          WITH path: "letter.txt"
          SAVE AS letter
        Step 1.3: Send
          USE t.do
          WITH value: letter, to: who
      END
"""
REPORT = """
    Step 1: Each
      FOR EACH who IN rows
        Step 1.1: Append
          USE files.append
          WITH path: report, content: "{who};"
      END
    Step 2: Read
      USE files.read
      WITH path: report
      SAVE AS text
    RESULT text: text
"""
ROWS = 'rows: ["ann", "bbo", "cy"]'
MEGABYTE = 1_000_000


async def called(engine, status):
    return [event.step for event in await engine.events(status.run_id, "ACTION_START")]


def grant(engine, folder):
    engine.service.home.config.write_text(json.dumps({"folders": {"write": [str(folder)]}}), encoding="utf-8")


def disk_used(engine):
    found = [path.lstat() for path in engine.service.home.workspaces.rglob("*") if path.is_file()]
    return sum({each.st_ino: each.st_size for each in found}.values())


async def test_a_file_that_is_written_anew_is_read_anew_after_a_rerun_and_after_a_revision(engine):
    aol = plan(f'{NOTE}    Step 3: Ask\n      APPROVE "Is it {{note}}?"', PROVIDER, 'text: "old"')
    first = await engine.run(aol)
    second = await engine.run(from_run=first.run_id, inputs={"text": "new"})
    revised = await engine.answer(second, "replan", aol=aol.replace("content: text", 'content: "newer"'))
    assert [each.questions[0].message for each in (first, second, revised)] == [
        "Is it old?",
        "Is it new?",
        "Is it newer?",
    ]
    assert Path(first.workspace, "note.txt").read_text(encoding="utf-8") == "old"


async def test_an_edited_file_of_a_folder_resource_is_read_again_and_the_others_are_not(engine, tmp_path):
    (tmp_path / "docs").mkdir()
    for name in ("price", "terms"):
        (tmp_path / "docs" / f"{name}.txt").write_text("10", encoding="utf-8")
    logic = 'Step 1: Each\n FOR EACH name IN ["price", "terms"]\n Step 1.1: Read\n USE files.read\n'
    logic += ' WITH path: "{docs}/{name}.txt"\n SAVE AS text\n COLLECT text AS texts\n END\nRESULT texts: texts'
    first = await engine.run(plan(logic, PROVIDER, 'resource docs: "docs"'), file=tmp_path / "plan.aol", cwd=tmp_path)
    (tmp_path / "docs" / "price.txt").write_text("12.50", encoding="utf-8")
    second = await engine.run(from_run=first.run_id, cwd=tmp_path)
    assert (second.results, await called(engine, second)) == ({"texts": ["12.50", "10"]}, ["1.1[1]"])


async def test_a_file_in_a_granted_folder_is_read_again_once_it_has_changed(engine, tmp_path):
    grant(engine, tmp_path)
    (price := tmp_path / "price.txt").write_text("10", encoding="utf-8")
    aol = plan("Step 1: Read\n USE files.read\n WITH path: path\n SAVE AS v\nRESULT v: v", PROVIDER, "path: required")
    first = await engine.run(aol, inputs={"path": str(price)})
    assert await called(engine, await engine.run(from_run=first.run_id)) == []
    price.write_text("12.50", encoding="utf-8")
    assert (await engine.run(from_run=first.run_id)).results == {"v": "12.50"}


async def test_a_read_that_is_redone_gets_its_own_rounds_version(engine, tools):
    first = await engine.run(plan(LETTERS, PROVIDER, ROWS))
    second = await engine.run(from_run=first.run_id, redo=["1.2[1]", "1.3[1]"])
    assert (tools.made()[3:], await called(engine, second)) == (
        [{"value": "Dear ann", "to": "ann"}],
        ["1.2[1]", "1.3[1]"],
    )


async def test_a_letter_that_differs_only_by_its_number_is_asked_about(engine, tools):
    first = await engine.run(plan(LETTERS.replace("Dear", "No. {n}: Dear"), PROVIDER, ROWS))
    second = await engine.run(from_run=first.run_id, inputs={"rows": ["new", "ann"]})
    assert (second.questions[0].details["arguments"]["to"], [each["to"] for each in tools.made()[3:]]) == (
        "ann",
        ["new"],
    )


async def test_a_mended_row_takes_its_place_in_a_report(engine):
    first = await engine.run(plan(REPORT, PROVIDER, f'{ROWS}\nreport: "report.txt"'))
    assert await called(engine, await engine.run(from_run=first.run_id)) == []
    second = await engine.run(from_run=first.run_id, inputs={"rows": ["ann", "bob", "cy"]})
    assert second.results == {"text": "ann;bob;cy;"}
    assert Path(first.workspace, "report.txt").read_text(encoding="utf-8") == "ann;bbo;cy;"


async def test_appending_outside_the_workspace_is_an_effect_unless_the_file_was_begun_anew(engine, tmp_path):
    grant(engine, tmp_path)
    begin = "    Step 0: Begin\n      USE files.write\n      WITH path: report, content: title"
    aol = plan(begin + REPORT, PROVIDER, f'{ROWS}\nreport: required\ntitle: "Old:"')
    first = await engine.run(aol, inputs={"report": str(tmp_path / "report.txt")})
    second = await engine.run(from_run=first.run_id, inputs={"rows": ["dan", "ann", "bbo", "cy"]})
    assert second.results == {"text": "Old:ann;bbo;cy;dan;"}
    third = await engine.run(from_run=second.run_id, inputs={"title": "New:"})
    assert third.results == {"text": "New:dan;ann;bbo;cy;"}


@pytest.mark.parametrize("rows", [["a", "b", "c", "d"], ["b"]])
@pytest.mark.parametrize(("folder", "arguments"), [("out/", 'path: "out"'), ("", 'pattern: "*.txt"')])
async def test_a_listing_shows_this_runs_files(engine, rows, folder, arguments):
    logic = f'Step 1: Each\n FOR EACH x IN rows\n Step 1.1: Write\n USE files.write\n WITH path: "{folder}{{x}}.txt"'
    logic += ", content: x\n END\n"
    logic += f"Step 2: List\n USE files.list\n WITH {arguments}\n SAVE AS found\nRESULT n: count of found"
    first = await engine.run(plan(logic, PROVIDER, 'rows: ["a", "b"]'))
    assert (await engine.run(from_run=first.run_id, inputs={"rows": rows})).results == {"n": len(rows)}


async def test_a_name_that_a_tool_chose_gives_way_to_a_new_file(engine, tools):
    def draw(call, text):
        path = next(each for n in range(9) if not (each := call.workspace / f"picture{n}.txt").exists())
        path.write_text(text, encoding="utf-8")
        return {"path": str(path), "name": path.name}

    tools.add("draw", draw)
    logic = "Step 1: Each\n FOR EACH x IN rows\n Step 1.1: Draw\n USE t.draw\n"
    logic += " WITH text: x\n SAVE AS p\n COLLECT p AS all\n"
    first = await engine.run(plan(f"{logic} END\nRESULT all: all", inputs=ROWS))
    second = await engine.run(from_run=first.run_id, inputs={"rows": ["new", "ann", "bbo"]})
    assert [Path(each["path"]).read_text(encoding="utf-8") for each in second.results["all"]] == ["new", "ann", "bbo"]
    assert len(tools.calls) == 4


async def test_an_effect_that_adds_to_a_file_which_is_now_different_is_asked_about(engine, tools):
    def pay(call, who, ledger):
        with (call.workspace / ledger).open("a", encoding="utf-8") as file:
            file.write(who)
        return {"path": ledger}

    tools.add("pay", pay)
    logic = 'Step 1: Each\n FOR EACH x IN rows\n Step 1.1: Pay\n USE t.pay\n WITH who: x, ledger: "paid.txt"\n END'
    first = await engine.run(plan(logic, inputs=ROWS))
    assert (await engine.run(from_run=first.run_id)).state == "succeeded"
    second = await engine.run(from_run=first.run_id, inputs={"rows": ["new", "ann", "bbo", "cy"]})
    assert (second.questions[0].details["code"], len(tools.calls)) == ("repeats_effect", 4)


@pytest.fixture
def footage(tmp_path):
    (tmp_path / "footage").mkdir()
    for name in ("a.bin", "b.bin"):
        (tmp_path / "footage" / name).write_bytes(os.urandom(MEGABYTE // 2).hex().encode())
    return tmp_path / "footage"


async def test_a_rerun_takes_only_the_room_of_what_it_changes(engine, tools, footage):
    logic = 'Step 1: Copy\n USE files.copy\n WITH source: "{footage}/a.bin", destination: "copy.bin"\n SAVE AS copy\n'
    aol = plan(
        f"{logic}Step 2: Send\n USE t.do\n WITH file: copy, to: who", PROVIDER, 'resource footage: "footage"\nwho: 1'
    )
    first = await engine.run(aol, file=footage.parent / "plan.aol", cwd=footage.parent)
    before = disk_used(engine)
    await engine.run(from_run=first.run_id, inputs={"who": 2})
    assert (disk_used(engine) - before < MEGABYTE / 20, len(tools.calls)) == (True, 2)
    (footage / "b.bin").write_bytes(os.urandom(MEGABYTE // 2).hex().encode())
    assert (await engine.run(from_run=first.run_id, cwd=footage.parent)).state == "succeeded"
    assert disk_used(engine) - before < MEGABYTE * 1.1


@pytest.mark.parametrize(
    "call",
    [
        'USE t.scribble\n WITH text: "{footage}/a.bin"',
        'USE t.scribble\n WITH text: "echo more >> {footage}/a.bin"',
        'USE files.append\n WITH path: "{footage}/a.bin", content: "more"',
    ],
)
async def test_a_write_into_a_shared_file_leaves_the_earlier_run_and_the_next_alone(engine, tools, footage, call):
    def scribble(text):
        with open(text.removeprefix("echo more >> "), "ab") as file:
            file.write(b"more")

    tools.add("scribble", scribble)
    aol = plan(f"IF go THEN\nStep 1: Write\n {call}\nEND", PROVIDER, 'resource footage: "footage"\ngo: false')
    first = await engine.run(aol, file=footage.parent / "plan.aol", cwd=footage.parent)
    second = await engine.run(from_run=first.run_id, inputs={"go": True})
    third = await engine.run(from_run=second.run_id, inputs={"go": False})
    sizes = [Path(each.workspace, "footage", "a.bin").stat().st_size - MEGABYTE for each in (first, second, third)]
    assert sizes == [0, 4, 0]


@pytest.fixture
def outside(engine, tmp_path):
    """Runs some steps that have the path of a file in a granted folder as `place`."""
    grant(engine, tmp_path)
    place = tmp_path / "place.txt"
    return place, lambda logic: engine.run(
        plan(logic, PROVIDER, f"{ROWS}\nplace: required"), inputs={"place": str(place)}
    )


@pytest.mark.parametrize("redo", [[], ["1.1[2]", "1.1[3]"]])
async def test_each_round_reads_its_own_version_of_a_file_in_a_granted_folder(engine, tools, outside, redo):
    _, run = outside
    first = await run(LETTERS.replace('"letter.txt"', "place"))
    second = await engine.run(from_run=first.run_id, redo=redo)
    assert (second.state, tools.values()) == ("succeeded", ["Dear ann", "Dear bbo", "Dear cy"])


async def test_a_file_in_a_granted_folder_is_written_again_if_it_was_deleted_and_not_if_it_was_edited(engine, outside):
    place, run = outside
    first = await run('Step 1: Write\n USE files.write\n WITH path: place, content: "report"')
    place.write_text("edited", encoding="utf-8")
    assert await called(engine, await engine.run(from_run=first.run_id)) == []
    place.unlink()
    await engine.run(from_run=first.run_id)
    assert place.read_text(encoding="utf-8") == "report"


READ_AND_MOVE = """
    Step 2: Read
      USE files.read
      WITH path: place
      SAVE AS text
    Step 3: Move
      USE files.move
      WITH source: place, destination: "done.txt"
    RESULT text: text
"""


async def test_a_file_that_the_plan_itself_moved_away_is_not_missed(engine, outside):
    _, run = outside
    first = await run(
        f'    Step 1: Write\n      USE files.write\n      WITH path: place, content: "old"{READ_AND_MOVE}'
    )
    second = await engine.run(from_run=first.run_id)
    assert (second.results, await called(engine, second)) == ({"text": "old"}, [])


async def test_a_new_file_in_place_of_one_that_was_moved_away_is_not_passed_over(engine, outside):
    place, run = outside
    place.write_text("old", encoding="utf-8")
    first = await run(READ_AND_MOVE)
    place.write_text("newer", encoding="utf-8")
    second = await engine.answer(await engine.run(from_run=first.run_id))
    assert (Path(second.workspace, "done.txt").read_text(encoding="utf-8"), place.exists()) == ("newer", False)
