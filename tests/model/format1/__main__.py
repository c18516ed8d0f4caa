import sys

import numpy as np

from tests.model.format1 import FOLDER, answers
from tests.model.models import DATA
from zsl_jax import fit, get_method

for name in sys.argv[1:]:
    if (path := FOLDER / f"{name}.zsl").exists():
        sys.exit(f"{path} exists, and must stay as it was written.")
    sizes = {"latent_size", "residual_size"} & get_method(name).settings().keys()
    model = fit(DATA, name, grid=dict.fromkeys(sizes, 8)).calibrate(DATA, risk=0.3)
    model.save(path)
    np.savez(path.with_suffix(".npz"), **answers(model))
