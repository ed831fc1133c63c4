"""Each page in Chromium: it is accessible, it fits a phone, and names stay text."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from baserate.model.fields import BUILT_IN
from tests.web.scenes import HOSTILE, address

# Of the two pictures of the field, only that of calibration shades a zone.
WIDTH_MAP = ".plot:has(.region):not(:has(.zone)) .dot"


def chart(term):
    return f"section:has(h2:has-text('{term}')) .plot"


# Each page, its parameters, a part that it must have, and any text that the part must hold.
PAGES = {
    "leaderboard": ("", {"tag": f"place:{HOSTILE}"}, "tr.base-rate .words", BUILT_IN["base-rate"]),
    "field": ("field", {"kind": "binary"}, ".plot:has(.region):has(.zone) .dot", HOSTILE),
    "numeric field": ("field", {"kind": "numeric"}, WIDTH_MAP, HOSTILE),
    "entrant": ("entrant", {"entrant": HOSTILE, "kind": "binary"}, "#value .plot", ""),
    "categorical entrant": ("entrant", {"entrant": "bo", "kind": "categorical"}, chart("home"), ""),
    "numeric entrant": ("entrant", {"entrant": HOSTILE, "kind": "numeric"}, chart("PIT"), ""),
    "head to head": ("head-to-head", {"a": HOSTILE, "b": "bo"}, chart("Murphy"), HOSTILE),
    "events": ("events", {"find": "rain-1"}, "tbody th a", "Rain on day 11"),
    "event": ("event", {"event": f"{HOSTILE}/rain-0"}, ".chart .legend li", HOSTILE),
    "numeric event": ("event", {"event": "heat-0"}, ".record li + li strong", "21.5"),
    "desk": ("desk", {}, ".docket > li:has(> .resolution) h3", f"Will it rain on {HOSTILE}?"),
    "upload": ("upload", {}, "#upload .options label:has([name=entrant])", ""),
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
    path, parameters, part, text = PAGES[name]
    response = admin_page.goto(address(browsed.id, path, **parameters))
    assert response.status == 200
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert "unsafe" not in response.headers["content-security-policy"]
    expect(admin_page.locator(f"main {part}").filter(has_text=text).first).to_be_visible()
    assert admin_page.title().endswith(HOSTILE)
    assert admin_page.locator("[onerror], main img").count() == 0
    check_looks(admin_page)


def test_the_front_page_and_signing_in(page, browsed, client):
    title = client.get("/v1/tournaments/demo").json()["title"]
    page.goto("/")
    expect(page.locator("main a[href='/tournaments/demo']")).to_have_text(title)
    assert browsed.id not in page.content()
    check_looks(page)
    page.get_by_role("link", name="Sign in", exact=True).click()
    expect(page.get_by_label("Token")).to_be_focused()
    check_looks(page)


def test_an_error_says_what_is_wrong_and_where_to_go(page, client):
    (problem,) = client.get("/v1/tournaments/demo/leaderboard?rule=zero_one").json()["errors"]
    assert "zero_one" in problem["message"]
    assert page.goto("/tournaments/demo?rule=zero_one").status == 422
    assert "422" in page.problems.pop()
    expect(page.get_by_role("alert")).to_contain_text(problem["message"])
    check_looks(page)
    page.locator("main a[href='/tournaments/demo']").click()
    expect(page.locator("tr.base-rate")).to_be_visible()
