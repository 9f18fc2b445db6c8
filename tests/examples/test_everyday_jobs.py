import csv
import json
import os
import sys
from pathlib import Path

import pytest

import paws
from tests.support.host import ROOT, write_config

EXAMPLES = ROOT / "examples"


def serve(name, script, *arguments):
    entry = {"command": sys.executable, "args": [str(EXAMPLES / script), *map(str, arguments)]}
    write_config(os.environ["PAWS_HOME"], mcpServers={name: entry})


async def test_invoices_saved_in_three_ways_are_summed_by_vendor():
    status = await paws.run_workflow(EXAMPLES / "invoices" / "invoices.aol")
    with open(status.results["report"]["path"], encoding="utf-8-sig", newline="") as file:
        totals = [(row["Vendor"], float(row["Total"])) for row in csv.DictReader(file)]
    assert totals == [("Harbour Rope", 1300), ("Müller GmbH", 1100), ("Lamp Oil Co", 310.3), ("'+Plus Paints", 45)]


async def test_every_page_is_read_and_only_lasting_failures_are_reported():
    serve("shop", "paging/shop.py")
    status = await paws.run_workflow(EXAMPLES / "paging" / "orders.aol")
    assert (status.results["total"], status.results["failed"]) == (625, 2)
    report = Path(status.results["report"]["path"]).read_text(encoding="utf-8")
    assert "- Order 7: Order 7 has been archived.\n- Order 19:" in report


@pytest.mark.parametrize(
    ("version", "state", "versions", "live"),
    [("2.0", "succeeded", ["1.0", "2.0"], "release-2"), ("2.0-broken", "failed", ["1.0"], "release-1")],
)
async def test_a_deployment_undoes_itself_only_when_its_smoke_test_fails(tmp_path, version, state, versions, live):
    serve("hosting", "deployment/hosting.py", tmp_path / "site.json")
    asked = await paws.run_workflow(EXAMPLES / "deployment" / "deploy.aol", inputs={"version": version})
    assert (await paws.approve(asked.run_id, "q1")).state == state
    site = json.loads((tmp_path / "site.json").read_text(encoding="utf-8"))
    assert (list(site["releases"].values()), site["live"]) == (versions, live)
