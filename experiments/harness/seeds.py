"""The seeds of a run's repeats, and of its class splits."""

import copy

from ml_collections import ConfigDict


def consecutive(first: int, count: int) -> range:
    """Lists the seeds of `count` repeats."""
    return range(first, first + count)


def split_seed(config: ConfigDict) -> int:
    """The seed that draws a config's class splits."""
    return config.seed if config.data.split_seed is None else config.data.split_seed


def config_by_seed(config: ConfigDict) -> dict[int, ConfigDict]:
    """Copies the config for each of its seeds. All copies meet the same test samples."""
    copies = {}
    for seed in consecutive(config.seed, config.seeds):
        own = copies[seed] = copy.deepcopy(config)
        own.seed, own.seeds = seed, 1
        if config.seeds > 1:
            own.data.split_seed = split_seed(config)
    return copies
