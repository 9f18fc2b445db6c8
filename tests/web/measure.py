"""Times the page on a run of 10,000 steps: `python -m tests.web.measure`. It is no test, and asserts no time."""

import asyncio
import shutil
import statistics
import tempfile

from playwright.async_api import async_playwright

from paws.fronts.web.serving import serve_page
from paws.service.page_access import page_address
from paws.service.status import await_status
from tests.support.engine import Engine, plan

REPEATS = 5
MOST_RUN_SECONDS = 600
ASK = 'Step 9999: Ask\nAPPROVE "Go?"'
PLANS = {
    "10 rounds": f"Step 1: Loop\nREPEAT 10 TIMES\nStep 1.1: Call\nUSE t.read\nEND\n{ASK}",
    "10,000 rounds": f"Step 1: Loop\nREPEAT 10000 TIMES\nStep 1.1: Call\nUSE t.read\nEND\n{ASK}",
    "1,000 written steps, 10 rounds": "Step 1: Loop\nREPEAT 10 TIMES\n"
    + "".join(f"Step 1.{number}: Call\nUSE t.read\n" for number in range(1, 1001))
    + f"END\n{ASK}",
}
TIMED = """async ([action, wanted]) => {
  const start = performance.now();
  action.startsWith("#") ? (location.hash = action) : document.querySelector(action).click();
  do await new Promise(requestAnimationFrame); while (!document.querySelector(wanted));
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}"""


async def main(home):
    engine = await Engine(home).open()
    async with serve_page(engine.service, 0) as served, async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = await browser.new_page()
        await tab.goto(page_address(engine.service.home, served.base))
        await tab.get_by_text("No runs yet").wait_for()
        for name, logic in PLANS.items():
            run_id, opening, expanding = await engine.start(plan(logic)), [], []
            await await_status(engine.service, run_id, MOST_RUN_SECONDS)
            for _ in range(REPEATS):
                await tab.evaluate(TIMED, ["#", ".runs a"])
                opening.append(await tab.evaluate(TIMED, [f"#run={run_id}", ".question"]))
                expanding.append(await tab.evaluate(TIMED, [".cell", ".story li"]))
            elements = await tab.evaluate("document.querySelectorAll('*').length")
            times = (f"{statistics.median(each):.0f} ms" for each in (opening, expanding))
            print(f"{name}: opens in {next(times)}, a step in {next(times)}; {elements} elements")
    await engine.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(folder))
