"""Any dataset, with every method's default grid. The other configs start from this one.

python -m experiments.szsc --config=custom --config.data.path=DIR --workdir=OUT
"""

from typing import Any

import numpy as np
from ml_collections import ConfigDict, config_dict

from zsl_jax import Method, get_method, method_names


class Axes(ConfigDict):
    """Keeps an array or a list as a tuple, which alone a flag can override."""

    def __setitem__(self, key: str, value: Any) -> None:
        if isinstance(value, list | range) or hasattr(value, "__array__"):
            value = tuple(np.ravel(np.array(value, object)).tolist())
        super().__setitem__(key, value)


def get_config() -> ConfigDict:
    """Locked, so that a misspelt option is refused."""
    config = ConfigDict()
    config.seed = 0
    config.seeds = 1  # How many to run, counting up from `seed`.
    config.methods = ()  # Empty: the launcher's own.
    config.transductive = "none"
    config.splits = 0  # Random class splits to run in place of the data's own.
    config.climb = False  # Also try other scalings, wider grids and longer training.

    config.data = ConfigDict()
    config.data.path = config_dict.placeholder(str)
    config.data.split = config_dict.placeholder(str)  # For a benchmark's own release.
    config.data.class_split = config_dict.placeholder(int)  # One random split, by its number.
    config.data.split_seed = config_dict.placeholder(int)  # Draws the splits; by default `seed`.
    config.data.seen_test = config_dict.placeholder(float)  # The share of a seen class to test on.
    config.data.sample_attributes = False  # Train on each sample's attributes, not its class's.
    config.data.use = "attributes"  # As for `fit`: add names and descriptions after commas.
    config.data.subject = ""  # What kind of thing the classes are, for a text tower's prompts.

    config.tuning = ConfigDict()
    config.tuning.folds = 5
    # In place of those: text files of class names, a fold each, such as DIR/valclasses*.txt.
    config.tuning.validation_classes = config_dict.placeholder(str)
    config.tuning.search = "grid"  # Or "gradient", for the continuous settings.
    config.tuning.dtype = "float32"
    config.tuning.max_rank = config_dict.placeholder(int)
    config.tuning.max_validation = 10_000
    config.tuning.chunk_size = config_dict.placeholder(int)

    # What a retriever's training and tuning may know; "words" if it is not set.
    config.supervision = config_dict.placeholder(str)
    config.retrieval = ConfigDict()
    config.retrieval.max_attributes = 20  # At most this many make a description.
    config.retrieval.shorter = (1, 3, 5)  # Other lengths to report.
    config.retrieval.validation = "classes"  # Or "paper", which applies to LIAD.
    config.retrieval.vectors = "ngrams"
    config.retrieval.phrases = False

    config.compare = ConfigDict()
    config.compare.resamples = 1000
    config.compare.reserve = 0.1  # Of each seen class, to tune the generalised offset.

    config.abstention = ConfigDict()
    config.abstention.risks = (0.05, 0.1, 0.2)
    config.abstention.halves = 200  # Random splits into calibration and test samples.
    config.abstention.draws = 5  # Random choices of classes or samples, for the other studies.
    config.abstention.batch_sizes = (10, 100, 500)

    config.open_world = ConfigDict()
    config.open_world.strangers = 0.3
    config.open_world.risk = 0.2  # The aim of the estimated and of the certified threshold.
    config.open_world.draws = 10  # Random halves to calibrate on, and choices of samples to teach.
    config.open_world.shots = (1, 3, 5)  # Samples to teach of each described class.
    config.open_world.splits = 0  # Random class splits on which to check the estimates.
    config.open_world.aims = (0.1, 0.2)  # The risks that those estimates aim at.
    config.open_world.foreign = config_dict.placeholder(str)  # Photos of other kinds, by folder.
    config.open_world.open_set = config_dict.placeholder(str)  # A JSON file of known classes.

    config.sensors = ConfigDict()
    config.sensors.named = ()  # Each split's unseen classes, by name. Empty: the data's own split.
    config.sensors.splits = 0  # Random splits, with as many unseen classes as the data has.

    config.finetune = ConfigDict()
    config.finetune.blocks = 2  # How many of the backbone's last blocks to train.
    config.finetune.learning_rate = 1e-5
    config.finetune.batch_size = 32
    config.finetune.patches = 0.25  # The share of a photo's patches that each step sees.
    config.finetune.check_every = 50  # Steps between validations.
    config.finetune.patience = 2  # Validations in a row without a gain that end the training.

    config.figures = ConfigDict()
    config.figures.comparison = config_dict.placeholder(str)  # A workdir of `compare` to reuse.
    config.figures.residual_sizes = (8, 32, 128)  # Fig. 4 adds the number of attributes.

    config.grid = grids({name: get_method(name) for name in method_names()})
    return config.lock()


def grids(methods: dict[str, Method]) -> ConfigDict:
    """An axis for every setting. A method's axes follow its base's until they are set apart."""
    config = ConfigDict()
    for name, method in methods.items():
        plain = {n: (v,) for n, v in method.settings().items() if isinstance(v, str | int | float)}
        config[name] = Axes(plain | method.default_grid())
    for name, method in methods.items():
        if (base := method.base()) is not None and getattr(base, "name", None) in methods:
            for axis in config[base.name]:
                config[name][axis] = config[base.name].get_oneway_ref(axis)
    return config
