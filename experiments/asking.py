"""Which labels teach most: the review page's first cards, random ones or the least confident.

python -m experiments.asking DATA [DOMAIN ...] --first_seed=200
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from absl import app, flags
from tabulate import tabulate

from experiments.studies.asking import run
from experiments.studies.field import DOMAINS
from zsl_jax import Dataset, InputError
from zsl_jax.io.training_data import read_data


def _main(words: Sequence[str]) -> None:
    try:
        if len(words) < 2 or not DOMAINS.keys() >= {*words[2:]}:
            raise InputError(f"Name the datasets' folder, and any of {', '.join(DOMAINS)}.")
        for name in words[2:] or ("few-birds", "mammals-dinov2"):
            data = read_data(Path(words[1], DOMAINS[name].folder))
            assert isinstance(data, Dataset)
            rows = run(data, DOMAINS[name], flags.FLAGS.first_seed)
            print(name, tabulate(rows, "keys", "github", disable_numparse=True), sep="\n")
    except InputError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    flags.DEFINE_integer("first_seed", 0, "Develop on 0 to 19. The manual's figures are from 200.")
    app.run(_main)
