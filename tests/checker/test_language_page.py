import re
from pathlib import Path

import paws_aol.checker
from paws_aol.aol_parser import parse_plan
from paws_aol.checker.check import check_plan
from paws_extensions.data.server import server
from tests.support.catalogs import bundled_catalog

PAGE = (Path(__file__).parents[2] / "docs" / "language.md").read_text(encoding="utf-8")


async def test_the_plans_on_the_page_are_valid():
    catalog = await bundled_catalog(server)
    assert [check_plan(parse_plan(plan), catalog) for plan in re.findall(r"(?s)```aol\n(.*?)```", PAGE)] == [[], []]


def test_every_code_that_the_checker_reports_is_on_the_page():
    source = "".join(path.read_text(encoding="utf-8") for path in Path(paws_aol.checker.__file__).parent.glob("*.py"))
    codes = set(re.findall(r'(?:\.error\(\s*[\w.]+,|return \(?)\s*"([a-z_]+)",', source))
    assert {"unknown_name", "wrong_type", "not_granted"} <= codes
    assert [code for code in codes if f"`{code}`" not in PAGE] == []
