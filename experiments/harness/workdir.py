"""A run's folder: who may write in it, and what in it the run wrote."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
from ml_collections import ConfigDict

from experiments.harness import options
from zsl_jax import InputError
from zsl_jax.files import expanded
from zsl_jax.tuning.checkpoint import chunk_files

# Lists a run's files and subfolders, one a line, each before it is written.
_WRITTEN = ".written"


def output(workdir: Path, name: str) -> Path:
    """The path of a file or subfolder that the run is about to write, noted as the run's own."""
    if (workdir / name).is_file() and name not in _written(workdir):
        raise InputError(
            f"{workdir / name}: is not a launcher's. Move it, and run again to resume."
        )
    with _writing(workdir), (workdir / _WRITTEN).open("a", encoding="utf-8") as file:
        file.write(f"{name}\n")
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
    if "results.json" not in _written(workdir):
        raise InputError(
            f"{workdir / 'results.json'}: is not a launcher's, as far as {_WRITTEN} beside it "
            "tells. Move it, or change --workdir."
        )
    if not (overwrite or _is_same_run(finished(workdir), launcher, config)):
        raise InputError(
            f"{workdir}: holds the results of another run. Give another --workdir, or --overwrite."
        )


def finished(workdir: Path) -> dict[str, Any] | None:
    """The contents of `results.json`, if a run has written it."""
    try:
        results = json.loads((workdir / "results.json").read_bytes())
    except (OSError, ValueError):
        return None
    is_whole = isinstance(results, dict) and isinstance(results.get("config"), dict)
    return results if is_whole else None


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
        return []
    return [name for name in dict.fromkeys(names) if name]


def _is_same_run(earlier: dict[str, Any] | None, launcher: str, config: ConfigDict) -> bool:
    """Whether stored results are this run's. An option that they lack stood at its default."""
    if earlier is None or earlier.get("launcher") != launcher:
        return False
    has_changed_options = options.flattened(earlier["config"]).keys() >= {*options.changed(config)}
    then, ran = dict(earlier["config"]), earlier.get("methods")
    if launcher in options.readers("splits") and isinstance(ran, dict):  # No other grid was read.
        then["grid"] = {name: axes for name, axes in then.get("grid", {}).items() if name in ran}
    return has_changed_options and _agrees(then, plain(config.to_dict()))


def _agrees(earlier: Any, now: Any) -> bool:
    """Whether a config is as it was, in the keys that it had."""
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
