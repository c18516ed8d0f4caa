"""Where LIAD's search from words alone fails: in the classes' names, or in what follows them.

python -m experiments.words --config=cub --config.data.path=DIR --workdir=OUT

LIAD is trained three times. It knows each seen class's name, or the words of its true strongest
attributes, or its attribute values. The first two differ in nothing else.
"""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from experiments.harness import tuning
from experiments.harness.launch import launch
from experiments.harness.results import write_results
from experiments.harness.workdir import output
from experiments.studies.retrieval import Setup, hit_table, load_data
from zsl_jax import Method, Retrieval
from zsl_jax.data.rows import unit_rows
from zsl_jax.retrieval import dominant_attributes


def prepare(config: ConfigDict) -> tuple[Method, Setup]:
    """Reads and checks the inputs, the word vectors among them."""
    method = tuning.chosen_methods(config, ("liad",), Retrieval("words"))["liad"]
    return method, Setup.of(config, load_data(config), "words")


def run(config: ConfigDict, workdir: Path) -> dict[str, Any]:
    """Prints the table, writes the outputs, and returns the contents of `results.json`."""
    method, named = prepare(config)
    known, true = named.supervision, named.data.training_set().attributes
    assert known.encoder is not None
    strongest = dominant_attributes(true, config.retrieval.max_attributes, config.seed)
    told = known.data.replace(attributes=known.encoder.encode_descriptions(strongest))
    setups = {
        "names": named,
        "attribute_words": Setup(
            config,
            named.data,
            dataclasses.replace(known, data=told),
            tuning.make_folds(config, told),
        ),
        "attribute_values": Setup.of(config, named.data, "class"),
    }
    records = {}
    for name, setup in setups.items():
        fitted = setup.tune("liad", method, output(workdir, name)).fitted
        records[name] = dataclasses.asdict(setup.evaluate(fitted))
    is_concept = known.encoder.encode_names(named.data.attribute_names).any(axis=1)
    correlations = {
        name: _correlation(table.attributes[:, : is_concept.sum()], true[:, is_concept])
        for name, table in {"names": known.data, "attribute_words": told}.items()
    }
    table = hit_table(records)
    table.write(workdir, "table")
    print(f"{table}\n\nThe inferred table's mean correlation with the true one, by attribute:")
    print(*(f"{name}: {value:.2f}" for name, value in correlations.items()), sep="\n")
    return write_results(
        workdir, "words", config, named.data, methods=records, correlations=correlations
    )


def _correlation(inferred: np.ndarray, true: np.ndarray) -> float:
    """Across the seen classes, averaged over the attributes. Unknown values count as the mean."""
    one, other = (unit_rows(np.nan_to_num(x - np.nanmean(x, axis=0)).T) for x in (inferred, true))
    return float(np.sum(one * other, axis=1).mean())


if __name__ == "__main__":
    launch(run, "words", prepare)
