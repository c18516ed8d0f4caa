"""Models, a dataset and a review's labels that every release must read.

Release 0.4.0 wrote them, so they never change. Each NAME.npz holds the samples that NAME.zsl was
asked about, and its answers. `plant` is a dataset of format 3, and `plant.npz` what it holds.
`labels.csv` was saved from the page of a review of `fitted.zsl` on its samples.
"""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent
MODELS = (
    *("fitted", "adapted_taught", "certified", "names", "cold_start", "cold_names"),
    *("windows", "closed", "fdat"),
)


def answers(model, features, events):
    found = model.predict(features, events=events if len(events) else None)
    return {
        "probabilities": found.probabilities,
        "classes": np.array(found.predicted),
        "accepted": found.accepted,
        "group": np.array(found.group or ()),
        "broken": np.array(["reading" in reason for reason in found.reason]),
        "threshold": np.array(model.threshold or 2),
        "is_certified": np.array("Certified" in found.basis),
    }


def contents(data):
    return {
        "features": np.asarray(data.features),
        "labels": data.labels,
        "train": data.train,
        "attributes": data.attributes,
        "feature_names": np.array(data.feature_names),
        "events": data.events,
        "times": data.times,
        "blank": data.has_fault("blank"),
        "flags": np.array([data.has_units, data.guessed_events, data.boxed]),
    }


def reviewed(done):
    return {
        "labels": np.array(done.labels),
        "batch": np.array(done.batch),
        "tested": np.array(done.model.certificate.samples),
    }
