"""The templates, what they may call, and the files that pages load."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from baserate.display import formats, glossary
from baserate.model.fields import BASE_RATE, BUILT_IN
from baserate.model.wording import counted, verdict_words

FOLDER = Path(__file__).parent
MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
ASSETS = {
    path.name: (path.read_bytes(), MEDIA_TYPES[path.suffix])
    for path in sorted((FOLDER / "assets").iterdir())
    if path.suffix in MEDIA_TYPES
}
# Part of each asset's address, so that a browser may keep it for good.
VERSION = hashlib.sha256(b"".join(content for content, _ in ASSETS.values())).hexdigest()[:12]

TEMPLATES = Environment(
    loader=FileSystemLoader(FOLDER / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    extensions=["jinja2.ext.do"],
)
TEMPLATES.globals.update(BASE_RATE=BASE_RATE, BUILT_IN=BUILT_IN, VERSION=VERSION, glossary=glossary)
TEMPLATES.globals["now"] = lambda: datetime.now(UTC)
TEMPLATES.filters.update(
    grouped="{:,}".format,
    number=formats.number,
    percent=formats.percent,
    ordinal=formats.ordinal,
    counted=counted,
    verdict_words=verdict_words,
    moment=formats.moment,
    spaced=formats.spaced,
    outcome=formats.outcome,
    forecast=formats.forecast,
)
