"""Models that every release must read, with the answers that they gave.

Release 0.3.0 wrote them, so they never change. Each NAME.npz holds the samples that NAME.zsl was
asked about, and its answers.
"""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent
MODELS = (
    *("adapted", "sensors", "names_alone", "wide", "profiles", "fdat"),
    *("adapted_taught", "certified", "names_certified"),
)


def answers(model, features):
    found = model.predict(features)
    return {
        "probabilities": found.probabilities,
        "classes": np.array(found.predicted),
        "accepted": found.accepted,
        "group": np.array(found.group or ()),
        "broader": np.array(found.broader or ()),
        "broken": np.array(["reading" in reason for reason in found.reason]),
        "certificate": np.array(str(model.certificate)),
    }
