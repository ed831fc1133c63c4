"""Counts, verdicts and users' text, as messages show them."""

from collections.abc import Iterable


def printable(text: str) -> str:
    r"""Spell out whatever a terminal would act on, so that users' text stays text.

    >>> print(printable("a\x1b[31mb"))
    a\x1b[31mb
    """
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def quoted(text: str) -> str:
    return f'"{printable(text[:60])}{"…" if len(text) > 60 else ""}"'


def listed(texts: Iterable[str], most: int = 40) -> str:
    every = list(texts)
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(quoted(text) for text in every[:most]) + more


def verdict_words(verdict: str, proven: bool) -> str:
    """Word a verdict. Only one that holds however often it is looked at is clear."""
    if verdict not in ("better", "worse"):
        return verdict
    return (
        f"clearly {verdict}" if proven else f"{'ahead' if verdict == 'better' else 'behind'} so far"
    )


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
