"""The error and the warning that are meant for users."""

import re
import warnings
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the cause and the mend; commands print it with no traceback."""


class ZslWarning(UserWarning):
    """Something that does not stop the work but may spoil its result."""


def warn(*messages: str) -> None:
    """Gives a `ZslWarning` for each, from the caller's caller."""
    for message in messages:
        warnings.warn(message, ZslWarning, stacklevel=3)


def check_rate(name: str, value: float, *, strict: bool = False) -> None:
    """Refuses what is no fraction, and if `strict` also 0 and 1."""
    if not (0 < value < 1 if strict else 0 <= value <= 1):
        between = "strictly between" if strict else "between"
        raise InputError(
            f"{name} must be a fraction {between} 0 and 1 (0.1 for 10%), not {value:g}."
        )


def check_version(name: str, found: str, least: str, mend: str) -> None:
    """Refuses a library that is too old, which no installer has checked."""
    have, need = ([int(part) for part in re.findall(r"\d+", text)] for text in (found, least))
    if have < need:
        raise InputError(f"This needs {name} {least} or later, but {found} is installed. {mend}")


def nearest_spelling(word: str, known: Iterable[str], least: float) -> str | None:
    """The known word that is most like this one, if their likeness from 0 to 1 reaches `least`."""
    from rapidfuzz import fuzz, process  # Only a misspelling needs it.

    found = process.extractOne(word, list(known), scorer=fuzz.ratio, score_cutoff=100 * least)
    return found[0] if found else None


def suggestion(name: str, known: Iterable[str]) -> str:
    """Returns " Did you mean 'x'?" for the known name nearest to `name`, or "" if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = nearest_spelling(name.casefold(), by_folded, 0.6)
    return f" Did you mean {by_folded[nearest]!r}?" if nearest else ""
