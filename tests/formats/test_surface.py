import pytest

from paws_schemas.__main__ import schema_files
from tests.formats.surface import RECORD, surface
from tests.support.host import ROOT


@pytest.fixture(scope="module")
def facts():
    return set(surface()), set(RECORD.read_text(encoding="utf-8").splitlines())


def test_nothing_that_a_program_may_depend_on_has_been_removed(facts):
    now, recorded = facts
    assert sorted(recorded - now) == []


def test_whatever_was_added_is_on_record(facts):
    now, recorded = facts
    assert sorted(now - recorded) == [], "run `make surface`"


def test_the_json_schemas_are_those_of_the_models():
    kept = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "schemas" / "json").iterdir()}
    assert kept == schema_files(), "run `make surface`"
