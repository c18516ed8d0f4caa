"""The options that each launcher reads. One that it would ignore is refused."""

import functools
from collections.abc import Collection, Mapping
from typing import Any

from ml_collections import ConfigDict

from experiments.configs import custom
from zsl_jax import InputError

_ALWAYS = {"seed", "data.path", "data.subject"}
_ALWAYS |= {"data.split", "data.class_split", "data.split_seed", "data.seen_test"}
_FOLDS = {"tuning.folds", "tuning.dtype", "tuning.max_rank", "tuning.max_validation"}
_GRID_SEARCH = {*_FOLDS, "tuning.validation_classes", "tuning.chunk_size", "climb"}
_ANY_SEARCH = {*_GRID_SEARCH, "tuning.search"}
_SIGNATURES = {"data.use", "data.sample_attributes"}
_CLASSIFIERS = {"methods", *_SIGNATURES, *_ANY_SEARCH}
_REPEATS = {"splits", "seeds"}

# By launcher: options, and whole sections such as "compare", beside those that all read.
READS = {
    "szsc": {*_CLASSIFIERS, *_REPEATS, "transductive"},
    "compare": {*_CLASSIFIERS, *_REPEATS, "transductive", "compare"},
    "abstention": {*_CLASSIFIERS, *_REPEATS, "abstention"},
    "szsc_figures": {*_CLASSIFIERS, "splits", "compare", "figures"},
    "gradients": {"methods", *_SIGNATURES, *_GRID_SEARCH},
    "finetune": {*_GRID_SEARCH, "finetune"},
    "retrieval": {"methods", *_GRID_SEARCH, *_REPEATS, "supervision", "retrieval"},
    "retrieval_figures": {"methods", *_GRID_SEARCH, "retrieval"},
    "words": {*_GRID_SEARCH, "retrieval"},
    "open_world": {"methods", *_SIGNATURES, "tuning.folds", "open_world"},
    "sensors": {*_SIGNATURES, *_FOLDS, "sensors"},
    "queries": set(),
}
# The launchers whose work several processes can share.
DISTRIBUTED = "szsc", "compare", "abstention", "retrieval", "retrieval_figures"


def check(launcher: str, config: ConfigDict, flagged: Collection[str] = ()) -> None:
    """Refuses an option that was changed, but that the launcher does not read.

    One config file serves all launchers, so it may fill in the others' own sections. The options
    in `flagged` were given on this command line, and have no such excuse.
    """
    own_sections = set().union(*READS.values())
    for option in changed(config):
        section, dot, _ = option.partition(".")
        is_excused = dot and section in own_sections and option not in flagged
        if launcher not in readers(option) and not is_excused:
            names = ", ".join(f"experiments.{name}" for name in readers(option))
            raise InputError(
                f"experiments.{launcher} does not read --config.{option}. It applies to {names}."
            )


def readers(option: str) -> list[str]:
    """Lists the launchers that read an option."""
    names = {option, option.partition(".")[0]}
    return [launcher for launcher, own in READS.items() if names & (own | _ALWAYS)]


def changed(config: ConfigDict) -> list[str]:
    """Lists the options whose values are not the defaults."""
    values = flattened(config.to_dict())
    return [name for name, default in _defaults().items() if values.get(name, default) != default]


def flattened(config: Mapping[str, Any]) -> dict[str, Any]:
    """Maps the options' dotted names to their values. The methods' grids are no options."""
    values = {}
    for name, value in config.items():
        if not isinstance(value, Mapping):
            values[name] = value
        elif name != "grid":
            values |= {f"{name}.{key}": each for key, each in value.items()}
    return values


@functools.cache
def _defaults() -> dict[str, Any]:
    return flattened(custom.get_config().to_dict())
