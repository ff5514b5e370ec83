"""The text of one cell: whether it is a gap, how it is compared, and how it is shown."""

import re
import unicodedata
from datetime import timedelta

TRUTHS = {"false": "0", "true": "1"}
COMMENT_MARKS = ("#", "```")  # at the start of a line; the second is Markdown's fence

# "none", "-" and "Na" are gaps among numbers, but among labels they are labels.
MISSING_LABELS = frozenset(["", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"])
_MISSING_VALUE = re.compile(
    r"[-–—.?]*|n[./]?a\.?|-?nan|nat|<na>|null|none|missing|[-+]?(?:inf|infinity|∞)"
    r"|#(?:n/a|div/0!|value!|ref!|num!|name\?|null!)",
    re.IGNORECASE,
)


def is_missing(cell: str) -> bool:
    """Whether a cell stands for a number or a date that is not there."""
    return bool(_MISSING_VALUE.fullmatch(cell.strip()))


def as_text(cell: object) -> str:
    """A cell of any type as a CSV export would hold it."""
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def canonical(text: str) -> str:
    """The form in which names and labels are compared: any case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\0", "").split())
