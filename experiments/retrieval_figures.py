"""The retrieval paper's Tables 1-3 and Fig. 2-5, on any data with per-sample attributes.

python -m experiments.retrieval_figures --config=cub --config.data.path=DIR --workdir=OUT

Every method is tuned from words and from binary attributes, as in the paper, and from class
attributes. Fig. 2 shows LIAD from words. Fig. 5 needs data with pictures or photos.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.harness import tuning
from experiments.harness.launch import launch
from experiments.harness.plots.retrieval import DIRECTIONS, Panel, plot_panels, plot_retrieved
from experiments.harness.results import draw, write_results
from experiments.harness.tables import Table
from experiments.harness.workdir import output
from experiments.studies.retrieval import Setup, hit_table, load_data
from zsl_jax import Dataset, Fitted, Method, Retrieval, get_method
from zsl_jax.retrieval import HitRates, search

METHODS = ("dap", "ale", "eszsl", "latem", "cca", "nov", "liad")
_LEVELS = {"words": "augmented attributes", "class": "class attributes"}
_COLUMNS = _LEVELS | {"binary": "binary attributes"}
_LENGTHS = (1, 2, 3, 5, 10, 15, 20, 25, 30)
_SHARES = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0)
_WEIGHTS = (0.01, 0.1, 1.0, 10.0, 100.0)
_EXAMPLES, _SHOWN = 6, 5

# Tuned LIAD models, by their label in the legend.
_Models = Mapping[str, tuple[Setup, Fitted]]


def prepare(config: ConfigDict) -> tuple[dict[str, Method], Setup]:
    """Reads and checks the inputs, the word vectors among them."""
    methods = tuning.chosen_methods(config, METHODS, Retrieval("words"))
    methods.setdefault("liad", get_method("liad"))
    return methods, Setup.of(config, load_data(config), "words")


def run(config: ConfigDict, workdir: Path) -> dict[str, Any]:
    """Prints the tables, writes them and the figures, and returns what `results.json` holds."""
    methods, words_setup = prepare(config)
    data = words_setup.data
    above = data.attributes > np.nanmean(data.attributes[data.seen])
    binary = data.replace(attributes=np.where(np.isnan(data.attributes), np.nan, above))
    setups = {"words": words_setup, "class": Setup.of(config, data, "class")}
    setups["binary"] = Setup.of(config, binary, "class")
    records: dict[str, dict[str, Any]] = {level: {} for level in setups}
    models = {}
    for level, setup in setups.items():
        for name, method in methods.items():
            fitted = setup.tune(name, method, output(workdir, level)).fitted
            records[level][name] = dataclasses.asdict(setup.evaluate(fitted))
            if name == "liad" and level in _LEVELS:
                models[_LEVELS[level]] = setup, fitted
    setup = Setup.of(config, data, "words", class_concepts=False)
    fitted = setup.tune("liad", methods["liad"], output(workdir, "no_class_concepts")).fitted
    if jax.process_index() != 0:
        return {"methods": records["words"]}

    words = models[_LEVELS["words"]]
    figures = {
        "figure2": _convergence(*words),
        "figure3a": _generalised(models | {"augmented, no class names": (setup, fitted)}),
        "figure3b": _by_length(models),
        "figure4": _by_setting(models),
    }
    for name, panels in figures.items():
        draw(workdir, name, plot_panels, panels, columns=3 if name == "figure2" else 2)
    if data.pictures is None:
        print("The data has no pictures, so Fig. 5 is left out.")
    else:
        draw(workdir, "figure5", _examples, *words)
        draw(workdir, "figure5_class", _examples, *models[_LEVELS["class"]])
    tables = {f"table1_{level}": hit_table(records[level]) for level in _LEVELS}
    tables |= {"table2": _statistics(data, words[0]), "table3": _classification(records)}
    for name, table in tables.items():
        table.write(workdir, name)
        print(f"{name}\n{table}\n")
    print(f"The tables and figures are in {workdir}")
    curves = {name: list(map(dataclasses.asdict, panels)) for name, panels in figures.items()}
    sections = {"methods": records["words"], "from_class_attributes": records["class"]}
    sections["from_binary_attributes"] = records["binary"]
    return write_results(workdir, "retrieval_figures", config, data, **sections, figures=curves)


def _statistics(data: Dataset, words: Setup) -> Table:
    values = np.asarray(data.sample_attributes)
    rows = {
        "instances": f"{len(data):,}",
        "attributes": f"{len(data.attribute_names):,}",
        "seen / unseen classes": f"{data.seen.sum()} / {(~data.seen).sum()}",
        "attribute type": "binary"
        if np.isin(np.nan_to_num(values), (0, 1)).all()
        else "continuous",
        "concepts": f"{len(words.supervision.data.attribute_names):,}",
        "unseen gallery": f"{len(words.gallery()):,}",
    }
    return Table({"statistic": "", "value": "s"}, list(rows.items()))


def _classification(records: Mapping[str, Mapping[str, Any]]) -> Table:
    rows = [
        (name, *(records[level][name]["top_hit_accuracy"] for level in _COLUMNS))
        for name in records["words"]
    ]
    columns = dict.fromkeys(_COLUMNS.values(), ".1%")
    return Table({"method": ""} | columns, rows, dict.fromkeys(columns, max))


def _convergence(setup: Setup, fitted: Fitted) -> list[Panel]:
    terms = setup.fit_by("cayley", fitted.method)[1].terms
    titles = {
        "visual": "Term 1: ‖XP₁ − V‖²",
        "semantic": "Term 2: ‖AP₂ − V‖²",
        "orthogonality": "Term 3: ‖VᵀV − I‖",
    }
    rounds, options = range(1, len(terms["visual"]) + 1), {"xlabel": "Round", "ylim": (0, None)}
    scales = {
        "orthogonality": {"yscale": "log", "ylim": (np.min(terms["orthogonality"]) / 10, 1e-3)}
    }
    return [
        Panel(
            list(rounds),
            {"cayley": np.asarray(terms[name])},
            options | {"title": title} | scales.get(name, {}),
        )
        for name, title in titles.items()
    ]


def _generalised(models: _Models) -> list[Panel]:
    seen = next(iter(models.values()))[0].data.seen.sum()
    added = np.unique(np.linspace(0, seen, 6).round().astype(int)).tolist()
    rates = {
        label: [setup.evaluate(fitted, seen_classes=count) for count in added]
        for label, (setup, fitted) in models.items()
    }
    return _panels(added, rates, xlabel="Seen classes added to the gallery")


def _by_length(models: _Models) -> list[Panel]:
    rates = {
        label: [setup.evaluate(fitted, attributes=count) for count in _LENGTHS]
        for label, (setup, fitted) in models.items()
    }
    return _panels(_LENGTHS, rates, xlabel="Most attributes in a description")


def _by_setting(models: _Models) -> list[Panel]:
    """One setting at a time leaves its tuned value. No choice is made from these test rates."""
    by_size, by_weight = {}, {}
    for label, (setup, fitted) in models.items():
        method, largest = fitted.method, fitted.params["projection"].shape[1]
        sizes = np.unique(np.ceil(np.multiply(_SHARES, largest))).tolist()
        smaller = [fitted.replace(method=method.replace(kept_share=k / largest)) for k in sizes]
        reweighted = [setup.fit(method.replace(attribute_weight=w))[0] for w in _WEIGHTS]
        by_size[label] = list(map(setup.evaluate, smaller))
        by_weight[label] = list(map(setup.evaluate, reweighted))
    return [
        *_panels(sizes, by_size, xlabel="Latent attributes K", xscale="log"),
        *_panels(_WEIGHTS, by_weight, xlabel="Attribute weight γ", xscale="log"),
    ]


def _panels(x: Sequence[float], rates: Mapping[str, list[HitRates]], **options: str) -> list[Panel]:
    chance = [100 * point.chance[10] for point in next(iter(rates.values()))]
    return [
        Panel(
            x,
            {label: [100 * getattr(r, way)[10] for r in points] for label, points in rates.items()}
            | {"chance": chance},
            options | {"title": title, "ylabel": "Hit rate at rank 10 (%)", "ylim": (0, None)},
        )
        for way, title in DIRECTIONS.items()
    ]


def _examples(setup: Setup, fitted: Fitted, path: Path) -> None:
    """The seed draws the queries, so they are not picked for their success."""
    data, gallery = setup.data, setup.gallery()
    wanted = np.random.default_rng(setup.config.seed).permutation(gallery)[:_EXAMPLES]
    present = setup.descriptions()[wanted]
    queries = setup.supervision.describe(present, setup.folds.dtype)
    found, _ = search(fitted, data.features[gallery], queries, _SHOWN)
    names = [np.array(data.attribute_names)[flags].tolist() for flags in present]
    plot_retrieved(data.pictures, names, wanted.tolist(), gallery[found], path)


if __name__ == "__main__":
    launch(run, "retrieval_figures", prepare)
