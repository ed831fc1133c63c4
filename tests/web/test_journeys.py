"""What people do on the pages, done in Chromium."""

import re

from playwright.sync_api import expect

from baserate.display import glossary
from tests.api.calls import post
from tests.web.scenes import HOSTILE, address, upload


def test_controls_go_into_the_url_and_on_to_other_pages(page):
    page.goto("/tournaments/demo")
    page.get_by_label("Rule").select_option("log")
    page.get_by_label("Half").select_option("half:first")
    page.get_by_label("To", exact=True).fill("2026-01-10")
    page.get_by_role("button", name="Apply").click()
    page.wait_for_url("/tournaments/demo?rule=log&to=2026-01-10&tag=half%3Afirst")
    # Six events a day, and the last day counts whole.
    expect(page.locator("#summary")).to_contain_text(re.compile(r"\b60\b"))
    # That is enough for verdicts, and too few to prove one.
    expect(page.locator("#summary strong")).to_contain_text("base-rate")
    expect(page.locator("#summary")).not_to_contain_text("clear", ignore_case=True)
    page.get_by_role("link", name="honest").click()
    mean = page.locator(".facts > div").filter(has_text=glossary.rule("log").name)
    expect(mean.locator("small")).to_contain_text(re.compile(r"\b60\b"))


def test_a_keyboard_reaches_the_controls_on_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 800})
    page.goto("/tournaments/demo")
    expect(page.get_by_label("Rule")).to_be_hidden()
    for key in ("Tab", "Enter", "Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_label("Rule")).to_be_focused()


def test_a_private_board_refreshes_itself_and_offers_its_csv(page, fresh):
    rows = [
        {"entrant": "ada", "event": "one", "probability": 0.9, "outcome": 1},
        {"entrant": "ada", "event": "two", "probability": 0.5, "outcome": ""},
    ]
    upload(fresh, rows)
    token = post(fresh, "/tokens", {"role": "reader"})["token"]
    page.clock.install()
    assert page.goto(address(fresh.id, rule="brier")).status == 401
    assert "401" in page.problems.pop()
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    ada = page.get_by_role("row").filter(has_text="ada")
    expect(ada.locator(".score")).to_have_text("0.0100")
    assert page.url.endswith("?rule=brier")
    assert page.evaluate("document.cookie") == ""

    page.wait_for_load_state()
    ada.get_by_role("link").focus()
    post(fresh, "/resolutions", {"event": "two", "outcome": False})
    page.clock.fast_forward(5000)
    expect(ada.locator(".score")).to_have_text("0.1300", timeout=15_000)
    expect(ada.get_by_role("link")).to_be_focused()

    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert download.value.path().read_bytes() == fresh.get("/leaderboard?format=csv").content

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("link", name="Sign in", exact=True)).to_be_visible()
    assert page.context.cookies() == []


def test_an_organiser_resolves_corrects_and_annuls(admin_page, fresh):
    page = admin_page
    events = [
        {"id": HOSTILE, "kind": "binary"},
        {"id": "match", "kind": "categorical", "categories": ["1", " two "]},
        {"id": "heat", "kind": "numeric"},
    ]
    post(fresh, "/events", events)

    def forms(event):
        return page.get_by_role("group", name=f"The outcome of {event}")

    def press(event, button, outcome):
        forms(event).get_by_role("button", name=button, exact=True).click()
        notice = page.locator(".notice.good")
        expect(notice.get_by_role("link").first).to_have_text(event)
        expect(notice.locator("strong")).to_have_text([outcome] if outcome else [])
        if not outcome:
            expect(notice).to_contain_text(fresh.get(f"/events/{event}").json()["status"])

    page.goto(address(fresh.id, "desk"))
    forms(HOSTILE).get_by_role("radio", name="No").check()
    press(HOSTILE, "Resolve", "No")
    forms("match").get_by_role("combobox").select_option(index=2)
    press("match", "Resolve", "two")
    forms("heat").get_by_role("spinbutton").fill("-3.5")
    press("heat", "Resolve", "−3.5")

    page.locator(".docket summary").filter(has_text="heat").click()
    forms("heat").get_by_role("spinbutton").fill("3.5")
    forms("heat").get_by_role("textbox").fill("Wrong sign")
    press("heat", "Correct", "3.5")

    page.locator(".notice.good").get_by_role("link", name="heat").click()
    correction = page.locator(".record li").last
    expect(correction.locator("bdi")).to_have_text(["3.5", "Wrong sign"])
    expect(correction.locator("strong")).to_contain_text("correct", ignore_case=True)
    annulment = forms("heat").locator("details:has([value=annul])")
    annulment.locator("summary").click()
    annulment.get_by_role("textbox").fill("The gauge broke")
    press("heat", "Annul", None)
    assert fresh.get("/events/heat").json()["status"] == "annulled"

    stored = {each["id"]: each["outcome"] for each in fresh.get("/events").json()["items"]}
    assert stored == {HOSTILE: False, "match": " two ", "heat": None}


def test_from_a_new_tournament_to_its_board_by_upload(admin_page, demo_server):
    page = admin_page
    page.goto("/")
    page.get_by_label("Id", exact=True).fill("by-hand")
    page.get_by_role("button", name="Create").click()
    page.locator(".empty a[href$='/upload']").click()
    content = b"team,event,probability,outcome,<b>remark</b>\nada,rain,0.7,1,<img src=x>\n"
    file = {"name": "week.csv", "mimeType": "text/csv", "buffer": content}
    page.locator("[type=file]").set_input_files(file)
    page.get_by_role("button", name="Preview").click()
    problem = page.get_by_role("alert").locator("[data-code=missing_column]")
    expect(problem.locator("strong")).to_have_text("entrant:")
    expect(page.locator("#result table")).to_contain_text("<img src=x>")

    page.locator("[name=entrant]").fill("team")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("row", name="team entrant ada")).to_be_visible()
    unread = page.get_by_role("row", name="<b>remark</b>")
    expect(unread.locator(".hint")).to_be_visible()
    expect(unread.locator(".used")).to_have_count(0)
    with demo_server.client() as admin:
        assert admin.get("/v1/tournaments/by-hand/events").json()["items"] == []

    page.locator("[name=reason]").evaluate("box => box.closest('details').open = true")
    page.locator("[name=reason]").fill("Not previewed")
    expect(page.locator("button[value=import]")).to_have_count(0)
    page.get_by_role("button", name="Preview").click()
    page.locator("button[value=import]").click()
    page.locator("#result a[href='/tournaments/by-hand']").click()
    expect(page.get_by_role("row").filter(has_text="ada").locator(".score")).to_have_text("0.0900")
