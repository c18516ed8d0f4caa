"""Why a sample has no accepted answer."""

import dataclasses
from typing import Literal

Kind = Literal[
    # Faults, which are known before any class is tried.
    "blank", "empty", "person", "vehicle", "skipped", "missing reading", "broken reading",
    "short event",
    # What a model finds.
    "unfamiliar", "torn", "no threshold",
]  # fmt: skip


@dataclasses.dataclass(frozen=True)
class Refusal:
    """`str` puts it into words.

    Attributes:
        about: the sensors of a reading, the two classes of `torn`, why a file is `skipped`, or
            how short an event is.
    """

    kind: Kind
    about: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.kind == "torn":
            return f"torn between {' and '.join(self.about)}"
        return f"{self.kind}: {', '.join(self.about)}" if self.about else self.kind
