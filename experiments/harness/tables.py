"""One table for the terminal, for CSV and for LaTeX."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tabulate import tabulate

from experiments.harness.names import printed
from experiments.harness.workdir import output
from zsl_jax.files import write_csv, write_text

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "±": r"$\pm$", "−": "$-$", "⁻": "$^-$"}
    | {"λ": r"$\lambda$"}
)
_MARKDOWN = str.maketrans({character: f"\\{character}" for character in "\\|*_<[`"} | {"\n": " "})


@dataclasses.dataclass(frozen=True)
class Spread:
    """A cell that holds a mean and a standard deviation."""

    mean: float
    deviation: float

    def __format__(self, style: str) -> str:
        return f"{self.mean:{style}} ± {self.deviation:{style.lstrip('+')}}".replace("% ±", " ±")


@dataclasses.dataclass(frozen=True)
class Table:
    """`columns` maps each heading to its format, such as ".1%". A None cell is left blank.

    `best` maps some headings to `min` or `max`, which picks the cells to set in bold.
    """

    columns: Mapping[str, str]
    rows: Sequence[Sequence[Any]]
    best: Mapping[str, Callable[..., Any]] = dataclasses.field(default_factory=dict)

    def __str__(self) -> str:
        return self._laid_out("simple", self._cells(str, "*{}"))

    def markdown(self) -> str:
        return self._laid_out("pipe", self._cells(lambda t: t.translate(_MARKDOWN), "**{}**"))

    def write(self, workdir: Path, stem: str) -> None:
        """Writes STEM.csv at full precision, and STEM.tex, which needs booktabs.

        In LaTeX, the column "method" has the names that papers print.
        """
        write_csv(output(workdir, f"{stem}.csv"), *self._numbers())
        cells = self._cells(lambda text: text.translate(_LATEX), r"\textbf{{{}}}", printed)
        head, *body = (" & ".join(row) + r" \\" for row in cells)
        sides = "".join("r" if style else "l" for style in self.columns.values())
        lines = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", head, r"\midrule", *body]
        lines += [r"\bottomrule", r"\end{tabular}", ""]
        write_text(output(workdir, f"{stem}.tex"), "\n".join(lines))

    def records(self) -> list[dict[str, Any]]:
        """Each row by its headings, for `results.json`."""
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def _column(self, heading: str) -> list[Any]:
        return [record[heading] for record in self.records()]

    def _numbers(self) -> tuple[list[str], list[tuple[Any, ...]]]:
        """The headings and the rows, in which a deviation has a column of its own."""
        columns = {}
        for heading in self.columns:
            cells = self._column(heading)
            columns[heading] = list(map(_mean, cells))
            if any(isinstance(cell, Spread) for cell in cells):
                columns[f"{heading}, deviation"] = [getattr(c, "deviation", None) for c in cells]
        return list(columns), list(zip(*columns.values(), strict=True))

    def _cells(
        self, escape: Callable[[str], str], bold: str, rename: Callable[[str], str] = str
    ) -> list[tuple[str, ...]]:
        columns = []
        for heading, style in self.columns.items():
            cells = self._column(heading)
            cells = list(map(rename, cells)) if heading == "method" else cells
            texts = ["" if cell is None else escape(format(cell, style)) for cell in cells]
            means = {row: _mean(cell) for row, cell in enumerate(cells) if cell is not None}
            if heading in self.best and len(means) > 1:
                best = self.best[heading](means.values())
                for row in (row for row, mean in means.items() if mean == best):
                    texts[row] = bold.format(texts[row])
            columns.append([escape(heading), *texts])
        return list(zip(*columns, strict=True))

    def _laid_out(self, form: str, cells: list[tuple[str, ...]]) -> str:
        head, *body = cells
        sides = ["right" if style else "left" for style in self.columns.values()]
        return tabulate(body, head, form, colalign=sides if body else None, disable_numparse=True)


def _mean(cell: Any) -> Any:
    return cell.mean if isinstance(cell, Spread) else cell
