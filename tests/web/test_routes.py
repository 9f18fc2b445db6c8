"""The page's server, without a browser."""

import os
import re
import sys
from pathlib import Path

import pytest

from paws.fronts.web.routes import ROUTER
from paws.service import page_access as access
from paws.service import prune, uploads
from paws.service.outline import outline_of
from paws_aol.aol_parser import parse_plan
from tests.support.engine import plan
from tests.web.driving import save_workflow

ASKING = plan('Step 1: Ask\n  APPROVE "Go?"')
YES = {"question_ids": ["q1"], "decision": "approve"}
EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*/*.aol"))


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


async def test_no_route_opens_without_the_pages_own_token(engine, stranger, monkeypatch):
    monkeypatch.setenv("PAWS_TOKEN", "the-agents-token")
    run_id = (await engine.run(ASKING)).run_id
    paths = [route.path_format.format(run_id=run_id, name="page.js", path="plan.aol") for route in ROUTER.routes]
    for path in [*paths, "/api/session", "/nothing"]:
        for method in ("GET", "POST"):
            for headers in ({}, bearer("the-agents-token"), {"Authorization": b"Bearer \xff"}):
                reply = await stranger.request(method, path, headers=headers, json=YES)
                assert reply.status_code == 401, (method, path)
                assert run_id not in reply.text
    assert not await engine.events(run_id, "ANSWER", "CANCEL_REQUESTED")


async def test_the_cookie_may_look_and_not_answer(engine, stranger):
    run_id, token = (await engine.run(ASKING)).run_id, access.page_token(engine.service.home)
    cookie = (await stranger.post("/api/session", headers=bearer(token))).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and token not in cookie
    assert (await stranger.get(f"/api/runs/{run_id}")).status_code == 200
    for action in (
        f"runs/{run_id}/answer",
        f"runs/{run_id}/cancel",
        f"runs/{run_id}/again",
        "workflows/a",
        "triggers/a/pause",
        "uploads?batch=abcdefgh&name=a.txt",
        "session",
    ):
        assert (await stranger.post(f"/api/{action}", json=YES)).status_code == 401
    (value,) = stranger.cookies.values()
    assert (await stranger.post(f"/api/runs/{run_id}/answer", json=YES, headers=bearer(value))).status_code == 401


async def test_another_site_cannot_answer_even_with_the_token(engine, owner):
    run_id = (await engine.run(ASKING)).run_id
    reply = await owner.post(f"/api/runs/{run_id}/answer", json=YES, headers={"Origin": "http://other.test"})
    assert reply.status_code == 403
    assert not await engine.events(run_id, "ANSWER")


async def test_a_ticket_works_once_and_not_for_long(engine, base, stranger, monkeypatch):
    home = engine.service.home
    first, second = (access.one_time_address(home, base).partition("token=")[2] for _ in range(2))
    assert (await stranger.post("/api/session", headers=bearer(first))).json() == {"token": access.page_token(home)}
    assert (await stranger.post("/api/session", headers=bearer(first))).status_code == 401
    monkeypatch.setattr(access, "TICKET_SECONDS", -1)
    assert (await stranger.post("/api/session", headers=bearer(second))).status_code == 401


async def test_the_token_is_private_and_emptying_its_file_shuts_everyone_out(engine, owner, stranger):
    file = engine.service.home.root / "page-token"
    assert sys.platform == "win32" or not file.stat().st_mode & 0o077
    assert (await owner.get("/api/runs")).status_code == 200
    file.write_bytes(b"")
    assert (await owner.get("/api/runs")).status_code == 401
    assert (await stranger.get("/api/runs")).status_code == 401


async def test_only_new_events_are_sent(engine, owner):
    status = await engine.run(ASKING)
    path, seen = f"/api/runs/{status.run_id}", status.last_event
    assert (await owner.get(path, params={"after": seen})).json() == {"events": [], "stalled": False}
    await engine.answer(status)
    news = (await owner.get(path, params={"after": seen})).json()
    assert [event["seq"] for event in news["events"]] == list(range(seen + 1, news["status"]["last_event"] + 1))


@pytest.mark.parametrize(
    ("body", "said"),
    [(b"{", "Invalid JSON"), (b'{"question_ids": ["q1"], "decision": "skip"}', "not a decision"), (b"[]", "object")],
)
async def test_a_bad_answer_is_explained(engine, owner, body, said):
    run_id = (await engine.run(ASKING)).run_id
    reply = await owner.post(f"/api/runs/{run_id}/answer", content=body)
    assert reply.status_code == 400
    assert said in reply.json()["error"]["message"]


async def test_an_upload_lands_only_in_its_batch_and_is_pruned_when_old(engine, owner, monkeypatch):
    async def upload(name, batch="abcdefgh", content=b"12345"):
        return await owner.post("/api/uploads", params={"batch": batch, "name": name}, content=content)

    home = engine.service.home
    for name in ("../a.txt", "a/../../b", "..\\a.txt", str(home.root / "a.txt"), "C:a.txt", "", "a\0"):
        assert (await upload(name)).status_code == 400, name
    assert (await upload("a.txt", batch="..")).status_code == 400
    monkeypatch.setattr(uploads, "LARGEST_UPLOAD_BYTES", 5)
    assert "type its path" in (await upload("big.txt", content=b"123456")).text
    assert not home.uploads.exists()

    path = Path((await upload("a.txt")).json()["path"])
    assert (await upload("a.txt", content=b"other")).status_code == 400
    assert path.read_bytes() == b"12345"
    assert path.parent not in (await prune.survey(engine.service)).stale_files
    os.utime(path.parent, (0, 0))
    await prune.prune(engine.service, await prune.survey(engine.service))
    assert not path.parent.exists()


async def test_a_form_cannot_pass_off_a_file_of_the_home_as_an_upload(engine, owner):
    home = engine.service.home
    save_workflow(home, "job", plan("Step 1: Read\n  USE t.read\n  WITH value: file", inputs="resource file: required"))
    (home.uploads / "abcdefgh").mkdir(parents=True)
    other = Path((await engine.run(ASKING)).workspace, "plan.aol")
    given = {"inputs": {"file": str(home.uploads / "abcdefgh" / ".." / ".." / other.parent.name / other.name)}}
    status = await engine.until((await owner.post("/api/workflows/job", json=given)).json()["run_id"])
    assert status.questions[0].human_only and not engine.tools.calls


async def test_a_film_is_served_in_ranges(engine, owner):
    status = await engine.run(ASKING)
    Path(status.workspace, "é #1.mp4").write_bytes(b"0123456789")
    reply = await owner.get(f"/files/{status.run_id}/%C3%A9%20%231.mp4", headers={"Range": "bytes=2-4"})
    assert (reply.status_code, reply.content, reply.headers["content-type"]) == (206, b"234", "video/mp4")


@pytest.mark.skipif(sys.platform == "win32", reason="makes links and a pipe")
async def test_nothing_outside_the_workspace_is_served(engine, owner):
    status, root = await engine.run(ASKING), engine.service.home.root
    workspace = Path(status.workspace)
    for name, target in {"out.txt": root / "page-token", "up": root, "loop": "loop", "in.txt": "plan.aol"}.items():
        (workspace / name).symlink_to(target)
    os.mkfifo(workspace / "pipe")
    outside = ["out.txt", "up/page-token", "..%2F..%2Fpage-token", f"{root}/page-token", "loop", "pipe", "%00", ""]
    for name in outside:
        assert (await owner.get(f"/files/{status.run_id}/{name}")).status_code == 404, name
    assert (await owner.get("/files/%2E%2E/page-token")).status_code == 404
    assert (await owner.get("/static/..%2Faccess.py")).status_code == 404
    assert (await owner.get(f"/files/{status.run_id}/in.txt")).text == ASKING

    workspace.rename(root / "moved")
    workspace.symlink_to(root)
    assert (await owner.get(f"/files/{status.run_id}/page-token")).status_code == 404


async def test_a_script_in_the_workspace_is_not_served_as_one(engine, owner):
    status = await engine.run(ASKING)
    Path(status.workspace, "a.js").write_text("alert(1)", encoding="utf-8")
    headers = (await owner.get(f"/files/{status.run_id}/a.js")).headers
    assert (headers["content-type"], headers["x-content-type-options"]) == ("application/octet-stream", "nosniff")


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_the_outline_holds_every_line_of_a_plan_in_order(file):
    parsed = parse_plan(file.read_bytes(), lambda path: (file.parent / path).read_bytes())
    shown = []
    for row in outline_of(parsed)[""]:
        if "+" not in row.get("label", "+"):
            shown.append(f"Step {row['label']}: {row['description']}")
        shown.append(row["text"])
    assert re.findall(r"\S+", " ".join(shown)) == re.findall(r"\S+", parsed.text)


async def test_an_answer_that_is_nested_too_deeply_is_refused_with_the_limit(engine, owner):
    run_id = (await engine.run(plan('Step 1: Ask\n  ASK "Which?"\n  SAVE AS v'))).run_id
    for depth in (150, 300):
        body = f'{{"question_ids": ["q1"], "decision": "answer", "value": {"[" * depth}{"]" * depth}}}'
        reply = await owner.post(f"/api/runs/{run_id}/answer", content=body)
        assert "nested more than 100 deep" in reply.json()["error"]["message"]
