"""The real Playwright server and Chromium, on a site with a login, through a host and its worker."""

from http.cookies import SimpleCookie
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.engine import plan
from tests.support.host import end_workers, hosting, write_config
from tests.support.loopback import Site
from tests.support.real_servers import playwright_server

HTML = {"Content-Type": "text/html"}
READ_AND_POST = plan(
    """
    Step 1: Log in
      USE browser.browser_navigate
      WITH url: "{site}/login?user={user}"
    Step 2: Let the other run come in between
      APPROVE "Read the rows?"
    Step 3: Read
      USE browser.browser_evaluate
      WITH function: "() => [...document.querySelectorAll('td')].map(cell => cell.innerText)"
      READ AS list
      SAVE AS rows
    Step 4: Post
      USE browser.browser_navigate
      WITH url: "{site}/post?rows={count of rows}"
    RESULT rows: rows
    """,
    "browser: execute",
    "site: required\nuser: required",
)


@pytest.fixture
def site():
    def login(request):
        (user,) = parse_qs(urlsplit(request.path).query)["user"]
        return 200, f"<table><tr><td>{user} 1<td>{user} 2</table>", HTML | {"Set-Cookie": f"user={user}"}

    def post(request):
        site.posts.append((SimpleCookie(request.headers["Cookie"])["user"].value, urlsplit(request.path).query))
        return 200, "Thanks", HTML

    with Site() as site:
        site.posts, site.pages = [], {"/login": login, "/post": post}
        yield site


async def test_each_run_has_its_own_browser_and_a_lost_one_is_set_up_again(site, tmp_path):
    (output := tmp_path / "output").mkdir()
    write_config(home := tmp_path / "home", mcpServers={"browser": playwright_server(output)})
    async with hosting(home) as host:
        ann, bob = [
            await host.run(aol=READ_AND_POST, inputs={"site": site.url, "user": user}) for user in ("ann", "bob")
        ]
        assert (await host.answer(ann))["results"] == {"rows": ["ann 1", "ann 2"]}
        end_workers(home)
        asked = await host.answer(bob)
        assert (asked["questions"][0]["details"]["code"], site.posts) == ("session_lost", [("ann", "rows=2")])
        assert (await host.answer(asked, "retry"))["results"] == {"rows": ["bob 1", "bob 2"]}
    assert site.posts == [("ann", "rows=2"), ("bob", "rows=2")]
