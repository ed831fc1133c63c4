"""Tabs in a real Chromium, each watched for errors and for requests to other hosts."""

import pytest

from baserate.web.sessions import COOKIE
from tests.servers import ADMIN_TOKEN
from tests.web.scenes import HOSTILE, fill_hostile


@pytest.fixture
def page(browser, demo_server):
    """A tab. A test that expects the browser to log a refusal takes it out of `page.problems`."""
    context = browser.new_context(base_url=demo_server.url)
    tab = context.new_page()
    problems = tab.problems = []

    def check_host(request):
        if not request.url.startswith(demo_server.url + "/"):
            problems.append(f"a request to {request.url}")

    tab.on("request", check_host)
    tab.on("console", lambda said: problems.append(said.text) if said.type == "error" else None)
    tab.on("pageerror", lambda error: problems.append(str(error)))
    tab.on("dialog", lambda dialog: (problems.append("a dialog"), dialog.dismiss()))
    yield tab
    context.close()
    assert problems == []


@pytest.fixture
def admin_page(page, demo_server):
    page.context.add_cookies([{"name": COOKIE, "value": ADMIN_TOKEN, "url": demo_server.url}])
    return page


@pytest.fixture(scope="session")
def hostile(server):
    """The admin's client for a private tournament in which every name tries to be markup."""
    with server.tournament(title=HOSTILE) as admin:
        fill_hostile(admin)
        yield admin


@pytest.fixture(scope="session")
def browsed(demo_server):
    """The same as `hostile`, on the server that the browser visits."""
    with demo_server.tournament(title=HOSTILE) as admin:
        fill_hostile(admin)
        yield admin


@pytest.fixture
def fresh(demo_server):
    """The admin's client for a new private tournament on the server that the browser visits."""
    with demo_server.tournament() as admin:
        yield admin
