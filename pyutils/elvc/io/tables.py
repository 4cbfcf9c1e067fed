"""One table in several formats. Cells are plain text, and each format escapes them."""

import csv
import io
import re
from collections.abc import Sequence
from typing import NamedTuple

Rows = Sequence[Sequence[object]]  # the first row is the header


_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a line break, LaTeX would read it as an option
    "*": "{*}",
}

_FORMULA_START = re.compile(r"[=@]|[-+](?![\d.]+$)")


class NumericText(str):
    """A cell that elvc formatted from numbers, such as a mean with its interval. It is never escaped as a formula."""


class Table(NamedTuple):
    """Rows with the notes that every format must include."""

    title: str
    rows: Rows
    notes: Sequence[str]

    def to_files(self, name: str) -> dict[str, str]:
        """Return the text of each format, by file name."""
        return {f"{name}.md": self.to_markdown(), f"{name}.tsv": self.to_tsv(), f"{name}.tex": self.to_latex()}

    def to_markdown(self) -> str:
        notes = "".join(f"- {escape_markdown(note)}\n" for note in self.notes)
        return format_markdown(self.rows) + (f"\n{notes}" if notes else "")

    def to_tsv(self) -> str:
        """Put the notes in a last column, so that the file stays one plain table."""
        return format_tsv(
            [
                [*self.rows[0], "Notes"],
                *([*row, "" if i else " ".join(self.notes)] for i, row in enumerate(self.rows[1:])),
            ]
        )

    def to_latex(self) -> str:
        """Return a `table*` that needs the packages booktabs and graphicx."""
        header, *body = (" & ".join(_escape_latex(str(cell)) for cell in row) + r" \\" for row in self.rows)
        lines = [r"\begin{table*}", rf"\caption{{{_escape_latex(self.title)}}}", r"\resizebox{\textwidth}{!}{%"]
        lines += [rf"\begin{{tabular}}{{{'l' * len(self.rows[0])}}}", r"\toprule", header, r"\midrule", *body]
        lines += [r"\bottomrule", r"\end{tabular}}", rf"\par{{\footnotesize {_escape_latex(' '.join(self.notes))}}}"]
        return "\n".join([*lines, r"\end{table*}", ""])


def format_tsv(rows: Rows) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows([map(_format_tsv_cell, row) for row in rows])
    return text.getvalue()


def format_markdown(rows: Rows) -> str:
    """Pad the columns, so that the table is also aligned in a terminal."""
    cells = [[escape_markdown(str(cell)) for cell in row] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in cells)


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def _escape_latex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX))


def _format_tsv_cell(value: object) -> str:
    if value is None:
        return "NA"
    if isinstance(value, float):
        return f"{value:.4f}"
    is_formula = isinstance(value, str) and not isinstance(value, NumericText) and _FORMULA_START.match(value)
    return f"'{value}" if is_formula else str(value)  # the quote stops a spreadsheet from evaluating it
