"""Watching runs in Chromium."""

from playwright.async_api import expect

from tests.support.engine import Fails, plan
from tests.support.fixture_server import png
from tests.support.footage import sound, video
from tests.support.model_stand_in import ModelStandIn
from tests.web.driving import configure, file_record, fits_a_phone, step


async def test_a_run_is_watched_live_and_its_question_answered_by_keyboard(engine, visit):
    def draw(n, call):
        (call.workspace / f"{n}.png").write_bytes(png(seed=n))
        return file_record(call.workspace / f"{n}.png")

    engine.tools.add("draw", draw)
    _, leave = engine.tools.gate("slow")
    tab = await visit()
    await expect(tab.get_by_text("No runs yet")).to_be_visible()
    run_id = await engine.start(
        'WORKFLOW "Three pictures"\n'
        + plan("""
            Step 1: Warm up
              USE t.slow
            Step 2: Draw them
              REPEAT 3 TIMES, NUMBERED n
                Step 2.1: Draw one
                  USE t.draw
                  WITH n: n
                  SAVE AS picture
                COLLECT picture AS pictures
              END
            Step 3: Look
              APPROVE "Are they good?"
              SHOW pictures
            RESULT made: count of pictures
        """)
    )
    await tab.get_by_role("link", name="Three pictures").click()
    await expect(step(tab, "1")).to_have_attribute("data-state", "running")
    await expect(step(tab, "2")).to_have_attribute("data-state", "pending")

    leave.set()
    question = tab.get_by_role("article")
    await expect(question).to_contain_text("Are they good?")
    await expect(question.get_by_role("img", name="3.png")).to_have_js_property("naturalWidth", 8)
    await expect(step(tab, "2")).to_have_attribute("data-state", "done")
    await expect(step(tab, "2.1").locator(".cell")).to_have_text(["1", "2", "3"])

    await tab.get_by_role("button", name="2.1[1]: done").press("ArrowRight")
    await tab.keyboard.press("Enter")
    await expect(tab.get_by_role("region", name="Step 2.1[2]")).to_contain_text("Attempt 1: t.draw")

    assert await fits_a_phone(tab)

    await question.get_by_role("button", name="Approve").press("Enter")
    await expect(tab.get_by_role("status")).to_have_text("Succeeded")
    await expect(tab.locator(".results dd")).to_have_text("3")
    await expect(tab.get_by_role("heading", name="Three pictures")).to_be_focused()
    assert [event.payload["channel"] for event in await engine.events(run_id, "ANSWER")] == ["web"]


async def test_the_planners_reasons_and_the_judges_verdicts_are_shown(engine, visit):
    written = plan("""
        Step 1: Write
          USE t.put
          WITH value: "a poem"
          SAVE AS poem
          CHECK poem satisfies "it rhymes"
          IF validation fails THEN retry once
    """)
    verdicts = [{"reason": "Nothing rhymes.", "verdict": "No"}, {"reason": "Now it does.", "verdict": "Yes"}]
    script = [
        '```look\nt.read {"value": "a rhyme"}\n```',
        f"One step is enough.\n```aol\n{written}```",
        *({**each, "confidence": 1} for each in verdicts),
    ]
    with ModelStandIn(script) as model:
        configure(engine.service.home, models={"planner": model.settings})
        status = await engine.run(prompt="Write a poem")
    assert status.state == "succeeded"
    tab = await visit(status.run_id)
    await expect(tab.locator(".planner")).to_contain_text("One step is enough.")
    await expect(tab.locator(".planner")).to_contain_text("It looked at t.read")
    await step(tab, "1").get_by_role("button", name="2 attempts").click()
    told = ["Attempt 1", "Nothing rhymes.", "Did not pass its checks", "Attempt 2", "Now it does.", "Done, and checked"]
    await expect(tab.locator(".story .timeline > li")).to_contain_text(told)


async def test_a_sub_plan_and_an_undo_have_their_own_rows(engine, visit, tmp_path):
    (tmp_path / "part.aol").write_text(plan("Step 1: Inner\n  USE t.do\n  UNDO USING t.put"), encoding="utf-8")
    engine.tools.script("bad", Fails("No ink."))
    top = plan("""
        Step 1: Outer
          RUN "part.aol"
        Step 2: Fail
          USE t.bad
          IF it fails THEN stop "Out of ink"
    """)
    tab = await visit((await engine.run(top, file=tmp_path / "top.aol")).run_id)
    await expect(step(step(tab, "1"), "1/1")).to_contain_text("Inner")
    await expect(step(tab, "2")).to_have_attribute("data-state", "failed")
    await expect(step(tab, "undo:1/1")).to_have_attribute("data-state", "done")
    await expect(tab.locator(".callout")).to_contain_text("Out of ink")


async def test_sound_and_film_play_in_place(engine, visit):
    def record(call):
        sound(call.workspace / "a.wav", "sine=duration=1")
        video(call.workspace / "a.mp4")
        return [file_record(call.workspace / name) for name in ("a.wav", "a.mp4")]

    engine.tools.add("record", record)
    status = await engine.run(plan("Step 1: Record\n  USE t.record\n  SAVE AS made\nRESULT made: made"))
    tab = await visit(status.run_id)
    await expect(tab.locator("audio")).to_have_js_property("duration", 1)
    await expect(tab.locator("video")).to_have_js_property("videoWidth", 64)


async def test_a_long_loop_shows_a_page_of_rounds_and_finds_the_odd_one(engine, visit):
    def sometimes(n):
        if n == 7:
            raise Fails

    engine.tools.add("sometimes", sometimes, read_only=True)
    logic = "Step 1: Many\nREPEAT 1200 TIMES, NUMBERED n\nStep 1.1: One\nUSE t.sometimes\nWITH n: n\n"
    tab = await visit((await engine.run(plan(f"{logic}IF it fails THEN skip\nEND"))).run_id)
    await expect(step(tab, "1.1").locator(".note")).to_have_text("1,199 done · 1 skipped")
    await expect(tab.locator(".cell")).to_have_count(100)
    await tab.get_by_role("button", name="Earlier").click()
    await expect(tab.locator(".cell").first).to_have_text("1001")
    await tab.get_by_label("Only retried or not done").check()
    await expect(tab.locator(".cell")).to_have_text(["7"])


async def test_hostile_output_stays_text_and_hostile_files_run_nothing(engine, base, visit):
    script = "localStorage.setItem('ran', 1)"
    markup = f'<img src=x onerror="{script}"><script>{script}</script>'
    contents = {
        "a.html": f"<p>Shown</p>{markup}",
        "a.svg": f'<svg xmlns="http://www.w3.org/2000/svg"><text y="20">Shown</text><script>{script}</script></svg>',
        "<b>.png": markup,
    }

    def hostile(call):
        for name, content in contents.items():
            (call.workspace / name).write_text(content, encoding="utf-8")
        files = [file_record(call.workspace / name) for name in contents]
        return {"text": f"{markup}\u202e", markup: {"onclick": script, "constructor": 1}, "files": files}

    engine.tools.add("hostile", hostile)
    logic = 'Step 1: <i>Get</i>\n  USE t.hostile\n  SAVE AS got\nStep 2: Ask\n  APPROVE "{got.text}"\n  SHOW got'
    status = await engine.run('WORKFLOW "<u>Title</u>"\n' + plan(logic))
    tab = await visit(status.run_id)
    await expect(tab.locator(".message")).to_have_text(f"{markup}\\u202e")
    await expect(tab.frame_locator("iframe").get_by_text("Shown")).to_be_visible()
    await tab.get_by_role("button", name="<i>Get</i>").click()
    await expect(tab.locator(".story")).to_contain_text(markup)
    await expect(tab.locator("main :is(script, u, i, b, [onclick], [onerror])")).to_have_count(0)

    for name in ("a.html", "a.svg"):
        await tab.goto(f"{base}/files/{status.run_id}/{name}")
        await expect(tab.get_by_text("Shown")).to_be_visible()
        assert await tab.evaluate("origin") == "null"
    await visit()
    assert await tab.evaluate("localStorage.getItem('ran')") is None


async def test_the_token_leaves_the_address_and_is_in_no_request_line(engine, base, tab, visit):
    await tab.goto(f"{base}/#token=wrong")
    await expect(tab.get_by_text("This page is private")).to_be_visible()
    requests = []
    tab.on("request", lambda request: requests.append(request))
    await visit()
    await expect(tab.get_by_text("No runs yet")).to_be_visible()
    token = (engine.service.home.root / "page-token").read_text(encoding="ascii")
    assert token not in tab.url
    assert all(each.url.startswith(base) and token not in each.url for each in requests)
    assert not any(each.headers.get("referer") for each in requests)

    await tab.context.clear_cookies()
    await tab.reload()
    await expect(tab.get_by_text("No runs yet")).to_be_visible()
