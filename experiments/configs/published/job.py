"""A published job: its commands, its time and the figure that it should give.

In a path, {data} is the folder of datasets, {out} that of all jobs, and {here} the job's own.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

NOT_MEASURED = "not measured"


@dataclasses.dataclass(frozen=True)
class Launch:
    """A launcher's run on some data, with options that override a packaged config's."""

    launcher: str
    data: str
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    config: str = "cub"

    def words(self) -> list[str]:
        """The command line that follows `python -m`."""
        inputs = f"--config={self.config}", f"--config.data.path={self.data}"
        flags = [
            f"--config.{name}" if value is True else f"--config.{name}={value}"
            for name, value in self.options.items()
        ]
        return [f"experiments.{self.launcher}", *inputs, "--workdir={here}", *flags]


@dataclasses.dataclass(frozen=True)
class Command:
    """Any other program's run."""

    module: str
    arguments: Sequence[str]
    flags: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    def words(self) -> list[str]:
        """The command line that follows `python -m`."""
        flags = [f"--{name}={value}" for name, value in self.flags.items()]
        return [self.module, *self.arguments, *flags]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Job:
    """Commands to run in turn.

    Attributes:
        time: how long they took, and on what.
        expected: their headline figure, as the manual gives it.
        page: the page under docs/ that gives that figure, if one does.
    """

    commands: Sequence[Launch | Command]
    time: str
    expected: str
    page: str | None = None
