"""One table, rendered as text, Markdown, CSV or LaTeX. Text in a cell always stays text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd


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
        return _paragraphs(_one_line(self.title), body, fill(_one_line(self.note), 100))

    def markdown(self) -> str:
        title = self.title and f"**{escape_markdown(self.title)}**"
        body = self._tabulate("pipe", escape_markdown, "**{}**")
        return _paragraphs(title, body, escape_markdown(self.note))

    def latex(self) -> str:
        """A `table` float."""
        # Braces keep a leading [ or * from being read as an argument of the line break above.
        header, *rows = (
            "{" + first + "}" + "".join(f" & {cell}" for cell in rest) + r" \\"
            for first, *rest in self._shown(_escape_latex, r"\textbf{{{}}}")
        )
        title, note = _escape_latex(self.title), _escape_latex(self.note)
        columns = "".join(side[0] for side in self._alignment())
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table}[htbp]",
            r"\centering",
            *([rf"\caption{{{title}}}\smallskip"] if title else []),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            *[r"\toprule", header, r"\midrule", *rows, r"\bottomrule"],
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
        return _csv_rows([_csv_cell(cell) for cell in row] for row in zip(*columns, strict=True))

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

    def _tabulate(self, style: str, escape: Callable[[str], str], bold: str) -> str:
        from tabulate import tabulate

        header, *rows = self._shown(escape, bold)
        alignment = self._alignment() if rows else None
        return tabulate(rows, header, style, disable_numparse=True, colalign=alignment)


RENDERERS: dict[str, Callable[[ResultTable], str]] = {
    ".md": ResultTable.markdown,
    ".csv": ResultTable.csv,
    ".tex": ResultTable.latex,
}


def csv_text(frame: "pd.DataFrame", *, header: bool = True) -> str:
    """A data frame, or one chunk of it, as CSV at full precision; missing cells are empty."""
    columns = []
    for _, column in frame.items():
        cells = column.to_numpy(dtype=object, na_value="").tolist()
        # One search of the whole column spares most columns a pass over their cells.
        if column.dtype.kind == "O" and _FORMULA.search("\n".join(map(str, cells))):
            cells = [_defuse(str(cell)) for cell in cells]
        columns.append(cells)
    names = [[_defuse(str(name)) for name in frame.columns]] if header else []
    return _csv_rows(names) + _csv_rows(zip(*columns, strict=True))


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$~&]", r"\\\g<0>", _one_line(text))


# What a spreadsheet would evaluate. A signed number is harmless, and must stay a number.
_FORMULA = re.compile(r"^[ \t\r]*(?:[=@]|[+-](?![\d.,]*(?:[eE][+-]?\d+)?[ \t]*$))", re.MULTILINE)

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_LATEX = {
    "σ_f": r"$\sigma_f$",
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    **{
        letter: f"$\\{name}$"
        for letter, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK.split(), strict=True)
    },
    "ℓ": r"$\ell$",
    "−": "$-$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
}


def _escape_latex(text: str) -> str:
    text = re.sub(r"^-(?=\d)", "−", _one_line(text))
    return re.sub("|".join(map(re.escape, _LATEX)), lambda match: _LATEX[match[0]], text)


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def _defuse(text: str) -> str:
    return "'" + text if _FORMULA.search(text) else text


def _part(cell: Cell, index: int) -> Cell:
    """The value, low end or high end of a cell in a column of estimates."""
    return (cell if isinstance(cell, Estimate) else (cell, None, None))[index]


def _csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, float):
        return f"{cell:.10g}"
    return _defuse(cell) if isinstance(cell, str) else cell


def _csv_rows(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
