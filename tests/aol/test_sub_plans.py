import pytest

from paws_aol.aol_parser import load_aol_file, parse_plan, validate_dependencies
from paws_aol.plan import family
from paws_schemas.catalog import Catalog, ExtensionSpec
from paws_schemas.diagnostics import PlanError
from paws_schemas.errors import UsageError
from tests.support.aol_text import plan_text, problems_in


def running(*paths):
    return plan_text("\n".join(f'Step {number}: Run\nRUN "{path}"' for number, path in enumerate(paths)))


def reader(files):
    def read(path):
        if path not in files:
            raise FileNotFoundError(2, "No such file")
        return files.pop(path)

    return read


def test_each_sub_plan_is_read_once_from_beside_the_plan_that_runs_it():
    files = {"parts/a.aol": running("../b.aol", "c.aol"), "b.aol": plan_text(), "parts/c.aol": plan_text().encode()}
    plan = parse_plan(running("./parts\\\\a.aol", "b.aol"), reader(files))
    assert list(plan.sub_plans) == ["./parts\\a.aol", "b.aol"]
    assert [member.path for member in family(plan)] == ["", "parts/a.aol", "b.aol", "parts/c.aol"]


def test_problems_in_a_plan_and_its_sub_plans_come_together():
    files = {"a.aol": running("b.aol"), "b.aol": running("a.aol"), "c.aol": plan_text("WAIT"), "d.aol": b"\xff"}
    problems = problems_in(running("a.aol", "c.aol", "d.aol", "gone.aol", "/e.aol") + "\nEND", reader(files))
    assert [(problem.file, problem.line, problem.code) for problem in problems] == [
        (None, 11, "sub_plan_not_found"),
        (None, 13, "bad_sub_plan_path"),
        (None, 14, "unexpected_end"),
        ("b.aol", 5, "sub_plan_cycle"),
        ("c.aol", 4, "syntax_error"),
        ("d.aol", 1, "bad_encoding"),
    ]


def test_a_plan_given_as_text_cannot_run_a_file():
    assert [problem.code for problem in problems_in(running("a.aol"))] == ["sub_plan_not_found"]


def test_a_sub_plans_path_cannot_insert_a_value():
    assert problems_in(running("{name}.aol"), lambda path: plan_text())[0].code == "bad_sub_plan_path"


def test_endless_or_countless_sub_plans_are_refused():
    assert problems_in(running("a/x.aol"), lambda path: running("a/x.aol"))[0].code == "too_deep"
    many = running(*(f"{number}.aol" for number in range(101)))
    assert [problem.code for problem in problems_in(many, lambda path: plan_text())] == ["too_many_sub_plans"]


async def test_a_file_is_loaded_with_its_sub_plans(tmp_path):
    (tmp_path / "top.aol").write_text(running("sub.aol"), encoding="utf-16")
    with pytest.raises(PlanError, match=r"top\.aol:5:5"):
        await load_aol_file(tmp_path / "top.aol")
    (tmp_path / "sub.aol").write_text(plan_text(), encoding="utf-8")
    assert (await load_aol_file(tmp_path / "top.aol")).sub_plans["sub.aol"].text == plan_text()


@pytest.mark.parametrize(("name", "code"), [("gone.aol", "plan_not_found"), (".", "plan_unreadable")])
async def test_a_missing_file_or_a_folder_is_a_usage_error(tmp_path, name, code):
    with pytest.raises(UsageError) as raised:
        await load_aol_file(tmp_path / name)
    assert raised.value.code == code


def test_unmet_dependencies_are_reported_for_the_plan_and_its_sub_plans():
    extensions = [
        ExtensionSpec(name="files", access="read-only"),
        ExtensionSpec(name="ffmpeg", problem="It is not installed", remedy="Install the media extra."),
        ExtensionSpec(name="gemini", credentials=["KEY", "REGION"], missing_credentials=["KEY"]),
    ]
    catalog = Catalog(extensions={extension.name: extension for extension in extensions})
    provider = "files: execute\nffmpeg: execute\ngemini: execute, credential KEY, REGION, OTHER"
    text = plan_text('Step 1: Run\nRUN "a.aol"', provider=provider)
    problems = validate_dependencies(parse_plan(text, lambda path: plan_text(provider="file: execute")), catalog)
    assert [(problem.file, problem.line, problem.code) for problem in problems] == [
        (None, 3, "extension_unavailable"),
        (None, 4, "missing_credential"),
        (None, 4, "missing_credential"),
        ("a.aol", 2, "unknown_extension"),
    ]
    assert (problems[0].hint, problems[3].hint) == ("Install the media extra.", "Did you mean `files`?")
    assert "KEY" in problems[1].message and "OTHER" in problems[2].message
