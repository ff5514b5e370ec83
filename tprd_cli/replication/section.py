"""One study's part of the results folder."""

from collections.abc import Mapping
from dataclasses import dataclass

from tprd_cli.report.formats import RENDERERS, ResultTable


@dataclass(frozen=True)
class Section:
    """In results/README.md, the study's claims stand between `introduction` and `body`."""

    title: str
    introduction: str  # Markdown
    body: str  # Markdown
    files: Mapping[str, bytes]


def table_files(stem: str, table: ResultTable) -> dict[str, bytes]:
    return {stem + suffix: render(table).encode() for suffix, render in RENDERERS.items()}


def table_links(stem: str, label: str) -> str:
    return f"[{label}]({stem}.md) ([CSV]({stem}.csv), [LaTeX]({stem}.tex))"
