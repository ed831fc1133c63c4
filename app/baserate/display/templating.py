"""What the templates may call."""

from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from baserate.display import formats, glossary
from baserate.display.charts import field, reports
from baserate.model.fields import ABOUT_NAIVE, BASE_RATE, BUILT_IN, NAIVE
from baserate.wording import counted, verdict_words

FOLDER = Path(__file__).parent
STYLES = [FOLDER / "styles" / name for name in ("pages.css", "tables.css", "charts.css")]


def environment(*folders: Path) -> Environment:
    """Return the shared templates, and those in these folders."""
    templates = Environment(
        loader=FileSystemLoader([*folders, FOLDER / "templates"]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        extensions=["jinja2.ext.do"],
    )
    templates.globals.update(
        BASE_RATE=BASE_RATE,
        NAIVE=NAIVE,
        BUILT_IN=BUILT_IN | {NAIVE: ABOUT_NAIVE},
        glossary=glossary,
        field=field,
        charts=reports,
        now=lambda: datetime.now(UTC),
    )
    templates.filters.update(
        grouped="{:,}".format,
        number=formats.number,
        typical=formats.typical,
        percent=formats.percent,
        ordinal=formats.ordinal,
        counted=counted,
        verdict_words=verdict_words,
        moment=formats.moment,
        spaced=formats.spaced,
        outcome=formats.outcome,
        forecast=formats.forecast,
    )
    return templates
