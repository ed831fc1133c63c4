"""Each page in Chromium: it is accessible, it fits a phone, and names stay text."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.web.scenes import HOSTILE, address

# Each page, its parameters, and something that it must say.
PAGES = {
    "leaderboard": ("", {"tag": f"place:{HOSTILE}"}, "The line to beat"),
    "field": ("field", {"kind": "binary"}, "Calibrated and useless"),
    "numeric field": ("field", {"kind": "numeric"}, "Wide intervals, or misses"),
    "entrant": ("entrant", {"entrant": HOSTILE, "kind": "binary"}, "Decision value"),
    "categorical entrant": ("entrant", {"entrant": "bo", "kind": "categorical"}, "Reliability: "),
    "numeric entrant": ("entrant", {"entrant": HOSTILE, "kind": "numeric"}, "PIT histogram"),
    "head to head": ("head-to-head", {"a": HOSTILE, "b": "bo"}, "Murphy diagram"),
    "events": ("events", {"find": "rain-1"}, "Rain on day 11"),
    "event": ("event", {"event": f"{HOSTILE}/rain-0"}, "Forecasts over time"),
    "numeric event": ("event", {"event": "heat-0"}, "Corrected to 21.5"),
    "desk": ("desk", {}, "Awaiting an outcome"),
    "upload": ("upload", {}, "Which column is which"),
}


VIOLATIONS = """options => axe.run(options).then(found => found.violations.map(
    each => [each.id, ...each.nodes.map(node => node.html + node.failureSummary)]))"""
# The rules whose findings can change with the width or the colours.
LOOKS = ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "target-size"]


def check_looks(page):
    """Check the page wide and light, and then narrow and dark."""
    page.evaluate(Axe().axe_script)
    # Preloading would fetch the style sheets again, in a way that the policy forbids.
    options = {"resultTypes": ["violations"], "preload": False}
    for width, scheme, rules in ((1280, "light", {}), (360, "dark", {"runOnly": LOOKS})):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(VIOLATIONS, options | rules) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("name", PAGES)
def test_a_page_of_hostile_names(admin_page, browsed, name):
    path, parameters, text = PAGES[name]
    response = admin_page.goto(address(browsed.id, path, **parameters))
    assert response.status == 200
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert "unsafe" not in response.headers["content-security-policy"]
    expect(admin_page.locator("main")).to_contain_text(text)
    assert admin_page.title().endswith(HOSTILE)
    assert admin_page.locator("[onerror], main img").count() == 0
    check_looks(admin_page)


def test_the_front_page_and_signing_in(page, browsed):
    page.goto("/")
    expect(page.get_by_role("link", name="Demo: nine")).to_be_visible()
    assert browsed.id not in page.content()
    check_looks(page)
    page.get_by_role("link", name="Sign in", exact=True).click()
    expect(page.get_by_label("Token")).to_be_focused()
    check_looks(page)


def test_an_error_says_what_is_wrong_and_where_to_go(page):
    assert page.goto("/tournaments/demo?rule=zero_one").status == 422
    assert "422" in page.problems.pop()
    expect(page.get_by_role("alert")).to_contain_text("can be gamed")
    check_looks(page)
    page.get_by_role("link", name="The leaderboard").click()
    expect(page.locator("tr.base-rate")).to_be_visible()
