"""Everyday queries, judged by each photo's own attributes, beside the plain photo-text cosine.

python -m experiments.queries --config=cub --config.data.path=DIR --workdir=OUT
"""

import csv
import warnings
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from experiments.harness import tuning
from experiments.harness.launch import launch
from experiments.harness.results import write_results
from experiments.harness.tables import Table
from zsl_jax import Dataset, InputError, ZslWarning, fit
from zsl_jax.data.rows import unit_rows
from zsl_jax.tuning.supervision import require_sample_attributes
from zsl_jax.words.grounding import directions

TOP = 20


def prepare(config: ConfigDict) -> tuple[Dataset, dict[str, str]]:
    """Reads and checks the inputs. Each query has a formula of CUB's attributes that it means."""
    data = tuning.load_table(config)
    text = resources.files("experiments.configs").joinpath("everyday_queries.csv").read_text()
    queries = {row["query"]: row["matches"] for row in csv.DictReader(text.splitlines())}
    for formula in queries.values():
        matching(data, formula)
    return data, queries


def run(config: ConfigDict, workdir: Path) -> dict[str, Any]:
    """Prints the tables, writes the outputs, and returns the contents of `results.json`."""
    data, queries = prepare(config)
    gallery, rows = data.test_set(), []
    with warnings.catch_warnings(action="ignore", category=ZslWarning):
        model = fit(data, subject=config.data.subject, seed=config.seed, progress=False)
    features = unit_rows(np.asarray(gallery.features))
    prompts = [f"a photo of a {config.data.subject}: {query}" for query in queries]
    cosines = directions(data.backbone, features.shape[1], prompts) @ features.T
    for (query, formula), cosine in zip(queries.items(), cosines, strict=True):
        truth, hits = matching(gallery, formula), model.search(gallery, query, TOP)
        assert hits.probabilities is not None
        plain = truth[np.argsort(-cosine)[:TOP]].mean()
        figures = truth[hits.rows].mean(), hits.probabilities.mean(), plain, truth.mean()
        rows.append((query, ", ".join(hits.phrases), *figures))
    negates = np.array(["!" in formula for formula in queries.values()])
    found = np.array([row[2:] for row in rows])
    groups = {"all": negates | ~negates, "with a negation": negates, "without": ~negates}
    shares = dict.fromkeys(("precision", "its estimate", "cosine's", "chance"), ".2f")
    summary = [(name, own.sum(), *found[own].mean(axis=0)) for name, own in groups.items()]
    tables = {
        "queries": Table({"query": "", "read as": ""} | shares, rows),
        "summary": Table({"queries": "", "count": "d"} | shares, summary),
    }
    for title, table in tables.items():
        table.write(workdir, title)
        print(f"{table}\n")
    records = {title: table.records() for title, table in tables.items()}
    return write_results(workdir, "queries", config, data, tables=records)


def matching(data: Dataset, formula: str) -> np.ndarray:
    """Which samples meet a formula such as "a|b & !c", in which | binds more tightly."""
    values = require_sample_attributes(data) > 0.5
    columns = {name.removeprefix("has_"): n for n, name in enumerate(data.attribute_names)}

    def meets(term: str) -> np.ndarray:
        if (name := term.removeprefix("!")) not in columns:
            raise InputError(f"The queries are of CUB-200-2010, but the data lacks {name!r}.")
        return values[:, columns[name]] != term.startswith("!")

    clauses = [clause.split("|") for clause in formula.split(" & ")]
    return np.all([np.any([*map(meets, clause)], axis=0) for clause in clauses], axis=0)


if __name__ == "__main__":
    launch(run, "queries", prepare)
