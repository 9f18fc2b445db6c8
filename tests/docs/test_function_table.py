from paws.planner.brief import language_reference
from paws_aol.functions import FUNCTIONS
from tests.docs.function_table import PAGE, with_current_table


def test_the_manual_and_the_brief_list_every_function():
    page = PAGE.read_text(encoding="utf-8")
    assert page == with_current_table(page), "run `make surface`"
    for text in (page, language_reference()):
        assert [name for name, function in FUNCTIONS.items() if function.signature not in text] == []
