"""Results in a notebook, which a real browser draws."""

import pandas as pd
import pytest

import baserate
from baserate.demo.forecasters import draw

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def results():
    outcomes, forecasts = draw(300, seed=2)
    frame = pd.DataFrame({HOSTILE: forecasts["shouting"], "honest": forecasts["honest"]})
    read = {"event": "@row", "entrant_columns": list(frame)}
    frame = frame.assign(outcome=outcomes, part=[HOSTILE, "b"] * 150)
    return {
        "board": baserate.score(frame, **read),
        "boards": baserate.score(frame, by="part", **read),
        "diagnoses": baserate.diagnose(frame, **read),
        "comparison": baserate.compare(frame, HOSTILE, "honest", **read),
        "recalibration": baserate.recalibrate(frame, HOSTILE, **read),
        "records": baserate.Records(baserate.Problem, [baserate.Problem(HOSTILE, HOSTILE)]),
        "empty": baserate.score(frame, tag="part:none", **read),
    }


@pytest.mark.parametrize(
    ("name", "tables", "charts"),
    [
        ("board", 1, 1),
        ("boards", 2, 0),
        ("diagnoses", 1, 6),
        ("comparison", 0, 1),
        ("recalibration", 0, 1),
        ("records", 1, 0),
        ("empty", 0, 0),
    ],
)
def test_a_result_is_drawn_and_keeps_to_itself(browser, results, name, tables, charts):
    page = browser.new_page()
    outside = "<table id=own><tr><td>1</td></tr></table><h2>Own</h2>"
    look = """[...document.querySelectorAll("html, body, #own, #own td, body > h2")].map(element =>
        ["color", "font", "padding", "margin", "--ink"].map(name =>
            getComputedStyle(element).getPropertyValue(name)))"""
    page.set_content(outside)
    plain = page.evaluate(look)
    page.set_content(outside + results[name]._repr_html_())
    assert page.evaluate(look) == plain
    assert page.locator("img").count() == 0
    assert page.locator(".baserate table").count() == tables
    heights = [each.bounding_box()["height"] for each in page.locator("svg.plot").all()]
    assert len(heights) == charts and all(height >= 200 for height in heights)
    assert repr(results[name])
    page.close()
