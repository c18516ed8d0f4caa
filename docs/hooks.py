"""Ends the site's API page with the docstrings of what it lists."""

import json
import re
from typing import Any


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    if page.file.src_uri != "api.md":
        return markdown
    members = dict(re.findall(r"^\| `([A-Z]\w*)` \| (.*) \|$", markdown, re.MULTILINE))
    modules: dict[str, list[str]] = {}
    for module, names in re.findall(r"^\| `(zsl_jax[\w.]*)` \| (.*?) \|", markdown, re.MULTILINE):
        modules.setdefault(module, []).extend(_quoted(names))
    parts, shown = [markdown], set()
    for module, names in modules.items():
        parts.append(f"## {module}")
        for name in names:
            if name not in shown:
                options = json.dumps({"members": _quoted(members.get(name, ""))})
                parts.append(f"::: {module}.{name}\n    options: {options}")
            shown.add(name)
    return "\n\n".join(parts)


def _quoted(text: str) -> list[str]:
    return re.findall(r"`(\w+)`", text)
