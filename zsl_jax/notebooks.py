"""How results show themselves in a notebook."""

import html
from collections.abc import Iterable, Sequence

from tabulate import tabulate


def html_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Some lines of text above a table, all escaped."""
    cells = [[f"{c:.3g}" if isinstance(c, float) else str(c) for c in row] for row in rows]
    table = tabulate(cells, header, "html", disable_numparse=True) if cells else ""
    text = f'<p style="white-space: pre-wrap; font-family: monospace">{html.escape(title)}</p>'
    return f'<div class="tex2jax_ignore mathjax_ignore">\n{text}\n{table}\n</div>'
