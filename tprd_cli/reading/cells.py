"""What the text of one cell looks like: a number, a date, a gap or a label."""

import re
import unicodedata

_SIGN = "[-+−–]"
_CURRENCY = "[$€£¥]"
_SPACE = "[ \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'’]"


def number_pattern(mark: str) -> str:
    """A number whose decimal mark is `mark`; the other mark, or a space, may group thousands."""
    point, group = (r"\.", ",") if mark == "." else (",", r"\.")
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:{group}|{_SPACE})\d{{3}})+)"
    digits = rf"(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE]{_SIGN}?\d+)?"
    return rf"(?:{_SIGN}?{_CURRENCY}?|{_CURRENCY}{_SIGN}){digits}(?:\s?(?:%|{_CURRENCY}))?"


_MONTH = (
    "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?"
)
CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}-(?:0[1-9]|1[0-2])"
    r"|\d\d?/\d\d?/(?:\d\d){1,2}|\d\d?-\d\d?-\d{4}|\d\d\.\d\d\.\d\d|\d\d?\.\d\d?\.\d{4}"
    rf"|\d\d?[- ]{_MONTH}[- ](?:\d\d){{1,2}}|{_MONTH} (?:\d\d?,? )?\d{{4}}"
)
DATE = re.compile(
    rf"(?:{_DAY})(?:(?:T|,? +){CLOCK} ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)?)?|{CLOCK}", re.IGNORECASE
)
NUMBER = re.compile(f"{number_pattern('.')}|{number_pattern(',')}")

TRUTHS = {"false": "0", "true": "1"}

# "none", "-" and "Na" are gaps among numbers, but among labels they are labels.
MISSING_LABELS = frozenset(["", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"])
_MISSING_VALUE = re.compile(
    r"[-–—.?]*|n[./]?a\.?|-?nan|nat|<na>|null|none|missing|[-+]?(?:inf|infinity|∞)"
    r"|#(?:n/a|div/0!|value!|ref!|num!|name\?|null!)",
    re.IGNORECASE,
)


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date, in any notation."""
    cell = cell.strip()
    return bool(NUMBER.fullmatch(cell) or DATE.fullmatch(cell))


def is_missing(cell: str) -> bool:
    """Whether a cell stands for a number or a date that is not there."""
    return bool(_MISSING_VALUE.fullmatch(cell.strip()))


def canonical(text: str) -> str:
    """The form in which names and labels are compared: any case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\0", "").split())


def quoted(text: str) -> str:
    """A user's text inside a message: short, and with nothing that a terminal would obey."""
    shown = "".join(c if c.isprintable() else " " for c in text.strip())
    return f'"{shown if len(shown) <= 60 else shown[:57] + "..."}"'
