"""A page as a tree, so that tests read its facts and leave its sentences free to change."""

import re
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

VOID = {"meta", "link", "img", "input", "br", "hr"}
NUMBER = re.compile(r"(?<![\w.-])−?\d+(?:,\d{3})*(?:\.\d+)?(?:e[+−]\d+)?%?|∞")


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.tree.start(tag, {name: value or "" for name, value in attributes})
        if tag in VOID:
            self.tree.end(tag)

    def handle_endtag(self, tag):
        if tag not in VOID:
            self.tree.end(tag)

    def handle_data(self, data):
        self.tree.data(data)


def parsed(response, status=200):
    assert response.status_code == status, response.text
    assert response.headers["content-type"].startswith("text/html")
    assert not re.search(r'="[^"]*\b(nan|inf)\b', response.text)
    parser = _Parser()
    parser.feed(response.text)
    return parser.tree.close()


def one(element, path):
    """Return the only descendant that an ElementTree path leads to."""
    found = element.findall(f".//{path}")
    assert len(found) == 1, f"{len(found)} of {path} in: {text(element)[:500]}"
    return found[0]


def text(element):
    return " ".join(" ".join(element.itertext()).split())


def numbers(element):
    """List the numbers as they are written, less those inside names such as `team-7`."""
    return NUMBER.findall(text(element))


def links(element):
    return [link.get("href") for link in element.iter("a")]


def rows(element):
    """Return a table's rows in order, by the name that each one's heading links to."""
    found = element.findall(".//tbody/tr")
    named = {text(one(row, "th/a")): row for row in found}
    assert len(named) == len(found)
    return named


def says(element, stem):
    """Say whether a word begins with this pattern: for a meaning that one word alone carries."""
    return bool(re.search(rf"\b(?:{stem})", text(element), re.IGNORECASE))
