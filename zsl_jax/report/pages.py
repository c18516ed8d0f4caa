"""HTML, from the files in `templates`. They escape all text."""

import functools
from typing import Any


def render(template: str, **values: Any) -> str:
    """Fills in a template."""
    return _environment().get_template(template).render(values)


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
