"""One table, rendered as text, Markdown, CSV or LaTeX. Text in a cell always stays text."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import NamedTuple

import pandas as pd
from tabulate import DataRow, Line, TableFormat, tabulate


class Estimate(NamedTuple):
    """A value with its interval: one cell to read, three columns in CSV."""

    value: float
    low: float
    high: float
    bold: bool = False


Cell = str | int | float | Estimate | None


@dataclass(frozen=True)
class ResultTable:
    """Numbers are shown with `digits`, one format or one per column. CSV keeps 10 digits."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    note: str = ""
    digits: str | Sequence[str] = ".4g"

    def text(self) -> str:
        body = self._tabulate("simple", _one_line, "{} *")
        return _paragraphs(fill(_one_line(self.title), 100), body, fill(_one_line(self.note), 100))

    def markdown(self) -> str:
        title = self.title and f"**{escape_markdown(self.title)}**"
        body = self._tabulate("pipe", escape_markdown, "**{}**")
        return _paragraphs(title, body, escape_markdown(self.note))

    def latex(self) -> str:
        """A `table` float."""
        title, note = _escape_latex(self.title), _escape_latex(self.note)
        columns = "".join(side[0] for side in self._alignment())
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table}[htbp]",
            r"\centering",
            *([rf"\caption{{{title}}}\smallskip"] if title else []),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            self._tabulate(_BOOKTABS, _escape_latex, r"\textbf{{{}}}"),
            r"\end{tabular}}",
            *([rf"\par\smallskip{{\footnotesize {note}\par}}"] if note else []),
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def csv(self) -> str:
        columns: list[list[Cell]] = []
        for name, cells in zip(self.header, self._columns(), strict=True):
            if any(isinstance(cell, Estimate) for cell in cells):
                for i, part in enumerate([name, f"{name} low", f"{name} high"]):
                    columns.append([part, *(_part(cell, i) for cell in cells)])
            else:
                columns.append([name, *cells])
        rounded = [[f"{c:.10g}" if isinstance(c, float) else c for c in cells] for cells in columns]
        return csv_text(pd.DataFrame(rounded, dtype=object).T, header=False)

    def _columns(self) -> list[list[Cell]]:
        return [[row[j] for row in self.rows] for j in range(len(self.header))]

    def _alignment(self) -> list[str]:
        return [
            "right" if any(isinstance(cell, int | float | Estimate) for cell in cells) else "left"
            for cells in self._columns()
        ]

    def _shown(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        """The header and the rows, as strings."""

        def show(cell: Cell, digits: str) -> str:
            if isinstance(cell, Estimate):
                text = "{} [{}, {}]".format(*(escape(format(x, digits)) for x in cell[:3]))
                return bold.format(text) if cell.bold else text
            if isinstance(cell, float):
                return escape(format(cell, digits))
            return "" if cell is None else escape(str(cell))

        digits = [self.digits] * len(self.header) if isinstance(self.digits, str) else self.digits
        return [list(map(show, row, digits)) for row in [self.header, *self.rows]]

    def _tabulate(self, style: str | TableFormat, escape: Callable[[str], str], bold: str) -> str:
        header, *rows = self._shown(escape, bold)
        alignment = self._alignment() if rows else None
        return tabulate(rows, header, style, disable_numparse=True, colalign=alignment)


RENDERERS: dict[str, Callable[[ResultTable], str]] = {
    ".md": ResultTable.markdown,
    ".csv": ResultTable.csv,
    ".tex": ResultTable.latex,
}


def csv_text(frame: pd.DataFrame, *, header: bool = True) -> str:
    """A data frame, or one chunk of it, as CSV at full precision; missing cells are empty."""
    safe = frame.copy(deep=False)
    for j, (_, column) in enumerate(frame.items()):
        # One search of the whole column spares most columns a pass over their cells.
        if column.dtype.kind == "O" and _FORMULA.search("\n".join(map(str, column.tolist()))):
            safe.isetitem(j, column.map(_defuse, na_action="ignore").to_numpy())
    names = header and list(map(_defuse, frame.columns))
    return safe.to_csv(header=names, index=False, lineterminator="\n")


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$~&]", r"\\\g<0>", _one_line(text))


# What a spreadsheet would evaluate. A signed number is harmless, and must stay a number.
_FORMULA = re.compile(r"^[ \t\r]*(?:[=@]|[+-](?!(?:[\d.,]*(?:[eEdD][+-]?\d+)?|inf)[ \t]*$))", re.M)

# The braces keep a leading [ or * from being read as an argument of the line break above.
_ROW = DataRow("{}", " & ", r" \\")
_BOOKTABS = TableFormat(
    lineabove=Line(r"\toprule", "", "", ""),
    linebelowheader=Line(r"\midrule", "", "", ""),
    linebetweenrows=None,
    linebelow=Line(r"\bottomrule", "", "", ""),
    headerrow=_ROW,
    datarow=_ROW,
    padding=0,
    with_header_hide=None,
)


def _escape_latex(text: str) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    text = re.sub(r"^-(?=\d)", "−", _one_line(text))
    parts = (unicode_to_latex(part, unknown_char_warning=False) for part in text.split("σ_f"))
    return r"$\sigma_f$".join(parts).replace("|", r"\textbar{}")


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def _defuse(cell: object) -> str:
    return f"'{cell}" if _FORMULA.search(str(cell)) else str(cell)


def _part(cell: Cell, index: int) -> Cell:
    """The value, low end or high end of a cell in a column of estimates."""
    return (cell if isinstance(cell, Estimate) else (cell, None, None))[index]
