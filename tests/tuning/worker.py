"""Runs two small sweeps and prints their results: `worker [COORDINATOR PROCESS_ID]`."""

import json
import sys
import warnings

import jax

if __name__ == "__main__":
    if sys.argv[1:]:
        jax.distributed.initialize(
            sys.argv[1], 2, int(sys.argv[2]), coordinator_bind_address=sys.argv[1]
        )

    from tests.synthetic import make_dataset, unseen_task
    from tests.tuning.toy import Toy
    from zsl_jax import Folds, get_method, sweep
    from zsl_jax.tuning import rounds

    if sys.argv[2:] == ["1"]:  # This machine has less memory, and would choose smaller chunks.
        rounds._budget = lambda: 1

    warnings.simplefilter("ignore")
    data = make_dataset(noise=2)
    folds, (features, _, candidates) = Folds(data), unseen_task(data)
    szsc = get_method("szsc_minus", latent_size=6, residual_size=4, iterations=5)
    sweeps = {
        "toy": (Toy(), {"ridge": (0.01, 0.1, 1, 3, 10, 30, 100), "power": (0.5, 1)}),
        "szsc": (szsc, {"latent_weight": (0.01, 0.1, 1, 3, 10), "residual_mix": (0.1, 0.9)}),
    }
    results = {"devices": jax.device_count()}
    for name, (method, grid) in sweeps.items():
        found = sweep(method, folds, grid, chunk_size=4, progress=False)
        results[name] = {
            "winner": found.method.settings(),
            "table": [list(trial.metrics.values()) for trial in found.trials],
            "scores": found.fitted.score(features, candidates).tolist(),
        }
    print(json.dumps(results))
