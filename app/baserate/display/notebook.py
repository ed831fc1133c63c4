"""Results as HTML for a notebook, from the dashboard's own templates and styles."""

from collections.abc import Sequence
from functools import cache

from jinja2 import Template

from baserate.display.templating import FOLDER, STYLES, environment
from baserate.display.text import column_texts
from baserate.model.output import ResultTable

MOST_ROWS, MOST_SHOWN = 50, 8


def as_html(
    kind: str = "",
    shown: Sequence[tuple[str, object]] = (),
    table: ResultTable | None = None,
    notes: Sequence[str] = (),
) -> str:
    """Show some results of one `kind`, each under its title, and then a plain table."""
    notes, cells = list(notes), []
    if len(shown) > MOST_SHOWN:
        notes.append(f"Showing the first {MOST_SHOWN} of {len(shown):,}.")
    if table:
        columns = zip(*table._replace(rows=table.rows[:MOST_ROWS]).records(), strict=True)
        cells = [tuple(table.columns), *zip(*map(column_texts, columns), strict=True)]
        if len(table.rows) > MOST_ROWS:
            notes.append(f"Showing {MOST_ROWS} of {len(table.rows):,} rows.")
    return _template().render(kind=kind, shown=shown[:MOST_SHOWN], table=cells, notes=notes)


@cache
def _template() -> Template:
    styles = "".join(path.read_text() for path in [FOLDER / "styles" / "notebook.css", *STYLES])
    shared = {"styles": styles, "most_rows": MOST_ROWS}
    return environment().get_template("notebook.html", globals=shared)
