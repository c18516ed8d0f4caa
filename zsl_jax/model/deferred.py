"""A dataclass's field whose tuple is computed when it is first read."""

from collections.abc import Callable, Sequence
from typing import Any


class Deferred(Sequence[Any]):
    """Stands for the tuple that a function returns. Two threads may at worst both call it."""

    def __init__(self, compute: Callable[[], tuple[Any, ...]]) -> None:
        self._found: Callable[[], tuple[Any, ...]] | tuple[Any, ...] = compute

    def value(self) -> tuple[Any, ...]:
        if callable(found := self._found):
            self._found = found = found()
        return found

    def __getitem__(self, index: Any) -> Any:
        return self.value()[index]

    def __len__(self) -> int:
        return len(self.value())

    def __eq__(self, other: object) -> bool:
        return other == self.value()

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self.value(),)


class WhenRead:
    """Lets a field be given a `Deferred`, of which readers see only the plain tuple."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return self
        stored = vars(instance)[self._name]
        return stored.value() if isinstance(stored, Deferred) else stored

    def __set__(self, instance: object, value: Any) -> None:
        vars(instance)[self._name] = value
