"""The one command that puts the review page's labels to use."""

import os
import re
import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple


class NextRound(NamedTuple):
    """The arguments of `zsl-jax review`. It needs no --labels, since it finds them in its folder.

    Attributes:
        options: by name. A list is repeated, and None is left out.
    """

    source: str
    inbox: str
    folder: str
    options: Mapping[str, Any]

    @classmethod
    def of(
        cls,
        source: Any,
        inbox: Any,
        folder: Any,
        options: Mapping[str, Any],
        columns: Mapping[str, str] | None,
    ) -> "NextRound":
        """That of a call in Python. What is only in memory gets a word in capitals."""
        words = {name: _typed(value, name) for name, value in options.items() if value is not None}
        kinds = [f"{name}={kind}" for name, kind in (columns or {}).items()]
        paths = _typed(source, "model"), _typed(inbox, "input"), _typed(folder, "out")
        return cls(*paths, words | {"column": kinds})

    def command(self) -> str:
        """The command as it is typed."""
        words = ["zsl-jax review", _shell_word(self.source), _shell_word(self.inbox)]
        for name, value in {"out": self.folder, **self.options}.items():
            values = value if isinstance(value, list) else [] if value is None else [value]
            words += [f"--{name}={_shell_word(str(each))}" for each in values]
        return " ".join(words)

    def in_words(self) -> dict[str, str]:
        """What the page tells the user."""
        return {"folder": self.folder, "command": self.command()}


def _typed(value: Any, name: str) -> str:
    return str(value) if isinstance(value, str | float | os.PathLike) else name.upper()


def _shell_word(text: str) -> str:
    """Double quotes serve every shell, unless the text holds something that they would expand."""
    if re.fullmatch(r"[\w./:=+-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`!]|\\\\|\\$', text) else f'"{text}"'
