"""The workdir and its `results.json`."""

import dataclasses
import importlib.metadata
import json
import platform
import re
import shutil
from pathlib import Path
from typing import Any

import jax
from jax.experimental import multihost_utils
from ml_collections import ConfigDict

import zsl_jax
from zsl_jax import Dataset, InputError, Sweep
from zsl_jax.data import audit
from zsl_jax.data.dataset import fingerprint
from zsl_jax.files import write_text

FORMAT = 1
# The subfolders that launchers tune in. Any other may hold a run of the user's.
_PARTS = re.compile(r"seed-\d+|comparison|words|class|no_class_concepts")


def claim(workdir: Path, launcher: str, config: ConfigDict, overwrite: bool) -> None:
    """Refuses a workdir that holds another run's results, or with `overwrite` clears it of them."""
    if workdir.exists() and not workdir.is_dir():
        raise InputError(f"{workdir}: is a file. Give a folder as --workdir.")
    if overwrite:
        _clear(workdir)
        if jax.process_count() > 1:
            multihost_utils.sync_global_devices("cleared")
    if not (path := workdir / "results.json").exists():
        return
    try:
        earlier = json.loads(path.read_bytes())
        same = (earlier["launcher"], earlier["config"]) == (launcher, _plain(config.to_dict()))
    except (OSError, ValueError, KeyError, TypeError):
        same = False
    if not same:
        raise InputError(
            f"{workdir}: holds the results of another run. Give another --workdir, or --overwrite."
        )


def _clear(folder: Path) -> None:
    """Removes a run's results and checkpoints. Every process does, as disks may not be shared."""
    for manifest in list(folder.glob("checkpoints/*/sweep.json")):
        shutil.rmtree(manifest.parent, ignore_errors=True)
    for pattern in ("results.json", "predictions/*.csv", "confidences/*.csv", "sweep/*.csv"):
        for path in list(folder.glob(pattern)):
            path.unlink(missing_ok=True)
    for part in list(folder.glob("*/checkpoints")):
        finished = (part.parent / "results.json").exists()  # Then it is a run of its own.
        if _PARTS.fullmatch(part.parent.name) and not finished:
            _clear(part.parent)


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
    results = _plain(results)
    write_text(workdir / "results.json", json.dumps(results, indent=1) + "\n")
    return results


def _plain(value: Any) -> Any:
    """As JSON reads it back, with null for what is not finite."""
    return json.loads(
        json.dumps(value, default=lambda x: x.tolist()), parse_constant=lambda _: None
    )
