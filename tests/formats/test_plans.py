"""A text that the first release refused may be valid now, since the language has grown."""

import re

from tests.formats.plans import reading, recorded

VALID = {record.pop("text"): record for record in recorded() if "refused" not in record}


def test_every_plan_of_the_first_release_is_parsed_and_formatted_as_it_was():
    assert len(VALID) > 3_000
    changed = [text for text, record in VALID.items() if reading(text) != record]
    assert [text for text in changed if reading(text, language=1) != VALID[text]] == []
    # In version 2, `null` differs from `nothing`, and braces may hold any value.
    assert [text for text in changed if not re.search(r"(?i)\bnull\b|\{[^{}]*[-+*/(\[][^{}]*\}", text)] == []
    assert len(changed) < 100
