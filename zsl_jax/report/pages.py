"""HTML, from the files in `templates`. They escape all text."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any


def render(template: str, **values: Any) -> str:
    """Fills in a template."""
    return _environment().get_template(template).render(values)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Some lines of text above a table, for a notebook to show."""
    cells = [[f"{c:.3g}" if isinstance(c, float) else c for c in row] for row in rows]
    return render("table.html", title=title, header=header, rows=cells)


@functools.cache
def _environment() -> Any:
    import jinja2  # Most commands need no page.

    return jinja2.Environment(
        loader=jinja2.PackageLoader("zsl_jax.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
