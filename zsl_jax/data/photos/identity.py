"""The record of what made a set of features, which datasets and models keep as text."""

import dataclasses
import re

from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded

# Counts changes to decoding and pooling. Version 2 stretches deep pixels, and takes the mean of
# the tokens where there is no class token. An identity is always served by its own version.
VERSION = 2
_FORM = re.compile(r"(.+)#v(\d+)-([0-9a-f]{16})(\+deep)?(\+tuned)?")


@dataclasses.dataclass(frozen=True)
class Identity:
    """Written as "PLACE#v2-DIGEST", with "+deep" and "+tuned" after it where those hold.

    Attributes:
        place: a folder's absolute path, or a hub name with "@COMMIT" where that is known.
        digest: covers the weights, the preprocessing, and any pooling that version 1 lacks.
        deep: whether some photo was stretched, so that version 1 would give it other features.
        tuned: whether `experiments.finetune` trained the backbone on labelled photos.
    """

    place: str
    version: int
    digest: str
    deep: bool = False
    tuned: bool = False

    @classmethod
    def parse(cls, backbone: str | None) -> "Identity | None":
        """None for any other name."""
        found = _FORM.fullmatch(backbone or "")
        if not found:
            return None
        return cls(found[1], int(found[2]), found[3], bool(found[4]), bool(found[5]))

    def __str__(self) -> str:
        marks = "+deep" * self.deep + "+tuned" * self.tuned
        return f"{self.place}#v{self.version}-{self.digest}{marks}"


def features_differ(one: str, other: str) -> bool:
    """Whether features recorded under these two backbones must not be mixed.

    The place does not count, and the version counts only where a photo was stretched.
    """
    first, second = Identity.parse(one), Identity.parse(other)
    if first is None or second is None:
        return one != other
    decoded_apart = first.version != second.version and (first.deep or second.deep)
    return first.digest != second.digest or decoded_apart


def with_deep(identity: str) -> str:
    """The identity of features among which are those of a stretched photo."""
    return str(dataclasses.replace(_recorded(identity), deep=True))


def relocated(identity: str | None, new_place: PathLike) -> str:
    """The same backbone in another folder or under a hub name. Loading it checks the digest."""
    return str(dataclasses.replace(_recorded(identity), place=place_of(new_place)))


def place_of(name: PathLike) -> str:
    """A folder's absolute path, or else the name as it is."""
    if not str(name):
        raise InputError("The backbone's name is empty. Give a hub name or a folder.")
    return str(expanded(name).resolve() if expanded(name).is_dir() else name)


def _recorded(identity: str | None) -> Identity:
    if recorded := Identity.parse(identity):
        return recorded
    raise InputError("No backbone is recorded, because `zsl-jax embed` did not make the features.")
