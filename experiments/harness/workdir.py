"""A run's folder: who may write in it, and what in it the run wrote."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
from ml_collections import ConfigDict

from zsl_jax import InputError, method_names
from zsl_jax.files import expanded
from zsl_jax.tuning.checkpoint import chunk_files

# Lists a run's files and subfolders, one a line, each before it is written.
_WRITTEN = ".written"
# Release 1 kept no list. These are the tables and figures that each of its launchers wrote.
_RELEASE_1 = {
    "szsc": r"table\.(csv|tex)|risk_coverage\.png",
    "compare": r"(table|differences|generalised|seeds)\.(csv|tex)|(risk_coverage|intervals)\.png",
    "retrieval": r"table\.(csv|tex)|hit_rates\.png",
    "abstention": (
        r"({0})-(summary|calibration|thresholds|outsiders|transduction)\.(csv|tex)"
        r"|({0})-reliability\.png"
    ),
    "szsc_figures": r"table\.(csv|tex)|figure[2-6]\.png",
    "retrieval_figures": r"table(1_words|1_class|2|3)\.(csv|tex)|figure([245]|3[ab])\.png",
}
_RELEASE_1_PARTS = r"seed-\d+|comparison|words|class|no_class_concepts"
# Options that make another run of it, with the values at which release 1 stood.
_SINCE_RELEASE_1: dict[str, Any] = {
    "splits": 0,
    "climb": False,
    "data": {"use": "attributes", "class_split": None, "split_seed": None, "seen_test": None},
    "tuning": {"search": "grid"},
}


def output(workdir: Path, name: str) -> Path:
    """The path of a file or subfolder that the run is about to write, noted as the run's own."""
    listed, written = workdir / _WRITTEN, _written(workdir)
    if (workdir / name).is_file() and name not in written:
        raise InputError(
            f"{workdir / name}: is not a launcher's. Move it, and run again to resume."
        )
    names = [name] if listed.exists() else [*written, name]
    with _writing(workdir), listed.open("a", encoding="utf-8") as file:
        file.writelines(f"{each}\n" for each in names)
    return workdir / name


@contextlib.contextmanager
def locked(workdir: Path, process: int) -> Iterator[None]:
    """Keeps other launchers out. The system frees the lock if the process is killed."""
    if workdir.exists() and not workdir.is_dir():
        raise InputError(f"{workdir}: is a file. Give a folder as --workdir.")
    lock = filelock.FileLock(workdir / f".lock-{process}", blocking=False)
    with _writing(workdir):
        try:
            lock.acquire()
        except filelock.Timeout as error:
            raise InputError(
                f"{workdir}: is in use by another run. Wait for it, or give another --workdir."
            ) from error
    try:
        yield
    finally:
        lock.release()


def check_free(workdir: Path, launcher: str, config: ConfigDict, overwrite: bool) -> None:
    """Refuses a workdir that holds results other than this run's, unless they may be replaced."""
    if not (workdir / "results.json").exists():
        return
    earlier = _results(workdir)
    if not earlier and "results.json" not in _written(workdir):
        raise InputError(
            f"{workdir / 'results.json'}: is not a launcher's. Move it, or change --workdir."
        )
    same = earlier and _agrees(earlier, {"launcher": launcher, "config": plain(config.to_dict())})
    if not (same or overwrite):
        raise InputError(
            f"{workdir}: holds the results of another run. Give another --workdir, or --overwrite."
        )


def finished(workdir: Path) -> dict[str, Any] | None:
    """The contents of `results.json`, if a run has written it."""
    return json.loads((workdir / "results.json").read_bytes()) if _results(workdir) else None


def check_own(workdir: Path, folder: str) -> None:
    """Refuses a subfolder that a run will fill, if it holds anything that no run wrote."""
    written = _written(workdir)
    if any(f"{folder}/{path.name}" not in written for path in (workdir / folder).glob("*")):
        raise InputError(f"{workdir / folder}: is not a launcher's. Move it, or change --workdir.")


def check_spares(workdir: Path, data: str) -> None:
    """Refuses to clear a workdir whose run wrote the data that the next one reads."""
    folder = expanded(data).resolve()
    if any(
        (workdir / name).resolve().parent == folder for name in _written(workdir) if "/" in name
    ):
        raise InputError(f"{workdir}: holds the data to run on. Give another --workdir.")


def clear(workdir: Path, reused: str | None = None) -> None:
    """Removes what runs wrote here, but for a folder that the next run reads.

    Several processes may do so at once.
    """
    spared = reused and Path(reused).resolve()
    if spared == workdir.resolve():
        raise InputError(f"{workdir}: holds the comparison to reuse. Give another --workdir.")
    for path in [workdir / name for name in _written(workdir)]:
        if path.resolve() == spared:
            continue
        if path.parent.name == "checkpoints":
            for file in (*chunk_files(path), path / "sweep.json"):
                file.unlink(missing_ok=True)
        elif path.is_dir():
            clear(path)
        else:
            path.unlink(missing_ok=True)
        for emptied in (path,) if path.parent == workdir else (path, path.parent):
            with contextlib.suppress(OSError):
                emptied.rmdir()
    (workdir / _WRITTEN).unlink(missing_ok=True)


def plain(value: Any) -> Any:
    """As JSON reads it back, with null for what is not finite."""
    return json.loads(
        json.dumps(value, default=lambda x: x.tolist()), parse_constant=lambda _: None
    )


def _written(workdir: Path) -> list[str]:
    try:
        names = (workdir / _WRITTEN).read_text(encoding="utf-8").splitlines()
    except FileNotFoundError:
        return _written_by_release_1(workdir)
    return [name for name in dict.fromkeys(names) if name]


def _written_by_release_1(workdir: Path) -> list[str]:
    """Judged by the checkpoints, which name the methods, and by the launcher in results.json."""
    methods = [path.parent.name for path in workdir.glob("checkpoints/*/sweep.json")]
    methods = [name for name in methods if name.partition("-")[0] in method_names()]
    names = [f"checkpoints/{method}" for method in methods]
    for kind in ("predictions", "confidences", "sweep"):
        names += [f"{kind}/{method}.csv" for method in methods]
    for part in (path.parent for path in workdir.glob("*/checkpoints")):
        finished = (part / "results.json").exists()  # Then it may be a run of the user's.
        if re.fullmatch(_RELEASE_1_PARTS, part.name) and not finished:
            names.append(part.name)
    if (launcher := _results(workdir).get("launcher")) in _RELEASE_1:
        pattern = _RELEASE_1[launcher].format("|".join(map(re.escape, methods)))
        names += [path.name for path in workdir.iterdir() if re.fullmatch(pattern, path.name)]
        names.append("results.json")
        if launcher == "szsc_figures" and not _results(workdir)["config"]["figures"]["comparison"]:
            names.append("comparison")
    return [name for name in names if (workdir / name).exists()]


def _results(workdir: Path) -> dict[str, Any]:
    """The launcher and the config that results.json names; nothing if it names none."""
    try:
        results = json.loads((workdir / "results.json").read_bytes())
        config = _SINCE_RELEASE_1 | dict(results["config"])
        for part in ("data", "tuning"):
            config[part] = _SINCE_RELEASE_1[part] | config[part]
        config.setdefault("seeds", config.get("compare", {}).pop("seeds", 1))
        return {"launcher": str(results["launcher"]), "config": config}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _agrees(earlier: Any, now: Any) -> bool:
    """Whether a config is as it was, but for the keys that later releases added."""
    if isinstance(earlier, dict) and isinstance(now, dict):
        return all(key in now and _agrees(value, now[key]) for key, value in earlier.items())
    return earlier == now


@contextlib.contextmanager
def _writing(workdir: Path) -> Iterator[None]:
    try:
        workdir.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"{workdir}: cannot be written ({error.strerror or error}).") from error
