"""Models, a dataset and indexes that every release must read, with the answers that they gave.

Release 0.2.0 wrote them, so they never change. Each NAME.npz holds the samples that NAME.zsl was
asked about, and its answers. The models of photos record the made-up folder /srv/survey, whose
`backbone` and `inbox` are here.
"""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent
TAUGHT = "open_taught", "open_certified", "open_names_taught"
CERTIFIED = "open_certified", "closed_certified"
OF_PHOTOS = "photos_v1", "photos_v2"
MODELS = (
    *("lad", "gfzsl", "spreads", "cada_vae"),
    *("open_guide", "closed_guide", "names", "open_names", "no_photos"),
    *(*TAUGHT, "closed_certified", "open_plant", *OF_PHOTOS),
)
QUERY = "red crown, no hooked beak"


def answers(model, features):
    found = model.predict(features)
    return {
        "confidence": found.confidence,
        "classes": np.array(found.predicted),
        "accepted": found.accepted,
        "reason": np.array(found.reason if model.world == "open" else ()),  # Closed had none.
    }


def hits(model, index):
    found = model.search(index, QUERY, top=5)
    return {"ids": np.array(found.ids), "probabilities": found.probabilities}
