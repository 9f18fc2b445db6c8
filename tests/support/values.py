"""Works out AOL values against a few names, without a run."""

from functools import cache
from zoneinfo import ZoneInfo

import pytest

from paws_aol.aol_parser import parse_plan
from paws_aol.evaluate import EvaluationError, evaluate
from tests.support.aol_text import plan_text

BERLIN = ZoneInfo("Europe/Berlin")


class Names:
    zone = BERLIN

    def __init__(self, names):
        self.lookup = names.__getitem__

    def saw(self, node, inputs, result):
        pass


@cache
def _parsed(written, language):
    return parse_plan(plan_text(f"SET it TO {written}"), language=language).steps[0].body.value


def worked_out(written, language=2, **names):
    return evaluate(_parsed(written, language), Names(names))


def holds(condition, language=2, **names):
    return worked_out(f"(true IF {condition} OTHERWISE false)", language, **names)


def refusal(written, language=2, **names):
    with pytest.raises(EvaluationError) as raised:
        worked_out(written, language, **names)
    return f"[{raised.value.code}] {raised.value}"
