"""The pages' templates, and the files that pages load."""

import hashlib
from pathlib import Path

from baserate.display.templating import STYLES, environment
from baserate.scoring.rules import RULES

FOLDER = Path(__file__).parent
MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
ASSETS = {
    path.name: (path.read_bytes(), MEDIA_TYPES[path.suffix])
    for path in [*STYLES, *sorted((FOLDER / "assets").iterdir())]
    if path.suffix in MEDIA_TYPES
}
# Part of each asset's address, so that browsers can cache assets forever.
VERSION = hashlib.sha256(b"".join(content for content, _ in ASSETS.values())).hexdigest()[:12]

TEMPLATES = environment(FOLDER / "templates")
TEMPLATES.globals.update(VERSION=VERSION, RULES=RULES)
