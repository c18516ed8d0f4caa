"""A run's `results.json`, and its figures' files."""

import dataclasses
import importlib.metadata
import json
import platform
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
from ml_collections import ConfigDict

import zsl_jax
from experiments.harness.workdir import output, plain
from zsl_jax import Dataset, Sweep
from zsl_jax.data import audit
from zsl_jax.data.dataset import fingerprint
from zsl_jax.files import write_text

FORMAT = 1


def tuning_record(tuned: Sweep, seconds: float) -> dict[str, Any]:
    """What `results.json` says of any method's tuning."""
    settings = tuned.method.settings()
    return {
        "hyperparameters": {n: v for n, v in settings.items() if isinstance(v, str | int | float)},
        "validation": tuned.validation,
        "num_fits": tuned.num_fits,
        "failed_points": sum(trial.failed for trial in tuned.trials),
        "on_grid_edge": list(tuned.edges),
        "converged": bool(tuned.info.converged),
        "seconds": seconds,
    }


def write_results(
    workdir: Path, launcher: str, config: ConfigDict, data: Dataset, **sections: Any
) -> dict[str, Any]:
    """Writes the sections, such as `methods`, beside all that is needed to repeat the run."""
    versions = {name: importlib.metadata.version(name) for name in ("jax", "jaxlib", "numpy")}
    results = {
        "format": FORMAT,
        "launcher": launcher,
        **sections,
        "config": config.to_dict(),
        "hashes": dataclasses.asdict(fingerprint(data)),
        "audit": audit(data),
        "versions": {"zsl_jax": zsl_jax.__version__, "python": platform.python_version()}
        | versions,
        "device": {"kind": jax.devices()[0].device_kind, "count": jax.device_count()},
    }
    return save_results(workdir, results)


def save_results(workdir: Path, results: dict[str, Any]) -> dict[str, Any]:
    """Writes `results.json`, and returns it as it reads back."""
    results = plain(results)
    write_text(output(workdir, "results.json"), json.dumps(results, indent=1) + "\n")
    return results


def draw(workdir: Path, stem: str, plot: Callable[..., Any], *data: Any, **options: Any) -> None:
    """Writes STEM.png and STEM.pdf with `plot(*data, path, **options)`."""
    for suffix in ("png", "pdf"):
        path = output(workdir, f"{stem}.{suffix}")
        path.unlink(missing_ok=True)  # It is this run's, even if another machine drew it.
        plot(*data, path, **options)
