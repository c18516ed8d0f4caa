"""Model files and an index that every release must read, with the answers that they gave.

Release 2 wrote them, so they never change. Each NAME.npz holds the samples that NAME.zsl was
asked about, and its answers.
"""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent
MODELS = (
    *("lad", "gfzsl", "spreads", "cada_vae"),
    *("open_guide", "closed_guide", "names", "open_names", "no_photos"),
)
QUERY = "red crown, no hooked beak"


def answers(model, features):
    found = model.predict(features)
    return {
        "confidence": found.confidence,
        "classes": np.array(found.predicted),
        "accepted": found.accepted,
        "reason": np.array([str(reason) for reason in found.reason or ()]),
    }


def hits(model, index):
    found = model.search(index, QUERY, top=5)
    return {"ids": np.array(found.ids), "probabilities": found.probabilities}
