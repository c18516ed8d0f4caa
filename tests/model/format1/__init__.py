"""Model files that every release must read, each with the answers that it gave when written.

Release 1 wrote them, so they never change.
"""

from pathlib import Path

import numpy as np

from zsl_jax import Candidates

FOLDER = Path(__file__).parent
METHODS = (
    *("lad", "szsc_minus", "szsc", "liad", "nov", "cca", "eszsl", "sae", "sse", "sync", "score"),
    *("dap", "ale", "latem", "prototypes", "likelihood", "eszsl+adapt", "eszsl+balanced"),
)
FEATURES = np.abs(np.sin(np.arange(8 * 24).reshape(8, 24) ** 2)) * 4


def answers(model):
    found = model.predict(FEATURES)
    return {
        "scores": model.fitted.score(FEATURES, Candidates.of(model.candidates.attributes)),
        "confidence": found.confidence,
        "classes": np.array(found.predicted),
        "accepted": found.accepted,
        "backbone": np.array(model.backbone),
    }
