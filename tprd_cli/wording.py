"""Texts, lists and counts as every message shows them."""

from collections.abc import Iterable


def quoted(text: str) -> str:
    """A user's text inside a message: short, and with nothing that a terminal would obey."""
    shown = "".join(c if c.isprintable() else " " for c in text.strip())
    return f'"{shown if len(shown) <= 60 else shown[:57] + "..."}"'


def listed(items: Iterable[object], limit: int = 5, total: int | None = None) -> str:
    """The first few items, and how many more there are."""
    shown = [str(item) for item in items]
    rest = (total or len(shown)) - len(shown[:limit])
    return ", ".join(shown[:limit]) + (f" and {rest:,} more" if rest else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
