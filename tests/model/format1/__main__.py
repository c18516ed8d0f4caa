import sys

import numpy as np

from tests.model.format1 import FOLDER, answers
from tests.model.models import DATA
from zsl_jax import fit, get_method, with_transduction

for name in sys.argv[1:]:
    if (path := FOLDER / f"{name}.zsl").exists():
        sys.exit(f"{path} exists, and must stay as it was written.")
    base, _, transduction = name.partition("+")
    method = with_transduction(get_method(base), transduction or "none")
    sizes = {"latent_size", "residual_size", "hidden_size"} & method.settings().keys()
    model = fit(DATA, method, grid=dict.fromkeys(sizes, 8))
    model = model if transduction else model.calibrate(DATA, risk=0.3)
    model.save(path)
    np.savez(path.with_suffix(".npz"), **answers(model))
