"""One table for the terminal, for CSV and for LaTeX."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tabulate import tabulate

from experiments.workdir import output
from zsl_jax.files import write_csv, write_text

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "±": r"$\pm$", "−": "$-$"}
)


@dataclasses.dataclass(frozen=True)
class Table:
    """`columns` maps each heading to its format, such as ".1%". A None cell is left blank."""

    columns: Mapping[str, str]
    rows: Sequence[Sequence[Any]]

    def __str__(self) -> str:
        head, *body = self._cells()
        sides = ["right" if style else "left" for style in self.columns.values()]
        return tabulate(body, head, colalign=sides if body else None, disable_numparse=True)

    def write(self, workdir: Path, stem: str) -> None:
        """Writes STEM.csv at full precision, and STEM.tex, which needs booktabs."""
        write_csv(output(workdir, f"{stem}.csv"), list(self.columns), self.rows)
        head, *body = (
            " & ".join(c.translate(_LATEX) for c in row) + r" \\" for row in self._cells()
        )
        sides = "".join("r" if style else "l" for style in self.columns.values())
        lines = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", head, r"\midrule", *body]
        lines += [r"\bottomrule", r"\end{tabular}", ""]
        write_text(output(workdir, f"{stem}.tex"), "\n".join(lines))

    def records(self) -> list[dict[str, Any]]:
        """Each row by its headings, for `results.json`."""
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def _cells(self) -> list[list[str]]:
        styles = self.columns.values()
        return [list(self.columns)] + [
            ["" if v is None else format(v, style) for v, style in zip(row, styles, strict=True)]
            for row in self.rows
        ]
