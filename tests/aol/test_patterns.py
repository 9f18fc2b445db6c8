import re

from tests.support.host import ROOT


def test_no_pattern_has_a_possessive_group_which_debians_python_would_mismatch():
    sources = [
        path
        for folder in ("aol", "common", "extensions", "schemas", "server")
        for path in (ROOT / folder).rglob("*.py")
    ]
    assert sources
    assert [path.name for path in sources if re.search(r"\)[*+?]\+", path.read_text(encoding="utf-8"))] == []
