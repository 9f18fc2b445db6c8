import pytest

from paws_schemas.__main__ import schema_files
from tests.formats.surface import RECORD, surface
from tests.support.host import ROOT


@pytest.fixture(scope="module")
def facts():
    return set(surface()), set(RECORD.read_text(encoding="utf-8").splitlines())


def is_loosened(fact, now):
    """A program that gives an argument still works once that argument has become optional."""
    name, found, required = fact.partition(" requires: ")
    if not found:
        return fact.endswith(" required") and f"{fact.removesuffix('required')}optional" in now
    demands = (each.partition(found)[2] for each in now if each.startswith(name + found))
    return any(set(each.split(", ")) <= {*required.split(", "), "nothing"} for each in demands)


@pytest.mark.parametrize(
    ("recorded", "now", "holds"),
    [
        ("mcp x requires: a, b", "mcp x requires: a", True),
        ("mcp x requires: a", "mcp x requires: a, b", False),
        ("mcp x requires: a", "mcp y requires: a", False),
        ("python f a at 1 required", "python f a at 1 optional", True),
        ("python f a at 1 optional", "python f a at 1 required", False),
    ],
)
def test_only_asking_for_less_counts_as_loosening(recorded, now, holds):
    assert is_loosened(recorded, {now}) == holds


def test_nothing_that_a_program_may_depend_on_has_been_removed(facts):
    now, recorded = facts
    assert sorted(fact for fact in recorded - now if not is_loosened(fact, now)) == []


def test_whatever_was_added_is_on_record(facts):
    now, recorded = facts
    assert sorted(now - recorded) == [], "run `make surface`"


def test_the_json_schemas_are_those_of_the_models():
    kept = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "schemas" / "json").iterdir()}
    assert kept == schema_files(), "run `make surface`"
