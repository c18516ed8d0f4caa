"""The field benchmark: the default model on few classes, whole frames and sensors.

python -m experiments.field DATA [DOMAIN ...] --first_seed=200
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from absl import app, flags
from tabulate import tabulate

from experiments.studies.field import DOMAINS, STUDIES, run
from zsl_jax import InputError
from zsl_jax.errors import suggestion


def _main(words: Sequence[str]) -> None:
    try:
        if len(words) < 2:
            raise InputError("Name the folder that holds the datasets.")
        for name in words[2:]:
            if name not in DOMAINS:
                raise InputError(f"There is no domain {name!r}.{suggestion(name, DOMAINS)}")
        domains = {name: DOMAINS[name] for name in words[2:] or DOMAINS}
        tables = run(Path(words[1]), domains, flags.FLAGS.first_seed, flags.FLAGS.study)
        for title, rows in tables.items():
            if rows:
                print(
                    title,
                    tabulate(rows, "keys", "github", disable_numparse=True),
                    sep="\n\n",
                    end="\n\n",
                )
    except InputError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    flags.DEFINE_integer("first_seed", 0, "Develop on 0 to 19. The manual's figures are from 200.")
    flags.DEFINE_multi_enum("study", list(STUDIES), list(STUDIES), "Which to run. May be repeated.")
    app.run(_main)
