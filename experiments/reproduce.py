"""Runs the jobs behind the manual's figures. The same command resumes after an interruption.

python -m experiments.reproduce DATA [JOB ...] --workdir=OUT
"""

import shlex
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from absl import app, flags

from experiments.published import JOBS
from zsl_jax import InputError
from zsl_jax.errors import suggestion
from zsl_jax.files import expanded, write_text


def reproduce(jobs: Mapping[str, Sequence[str]], data: Path, workdir: Path) -> list[str]:
    """Runs each job that has no NAME.txt yet, and writes its output there. Lists the failures."""
    failed = []
    for name, commands in jobs.items():
        if (printed := workdir / f"{name}.txt").exists():
            continue
        print(f"{name}:", flush=True)
        start, places = time.perf_counter(), {"data": data, "out": workdir, "here": workdir / name}
        try:
            text = "".join(_run(command, places) for command in commands)
        except subprocess.CalledProcessError:
            failed.append(name)
        else:
            write_text(printed, f"{text}\n{(time.perf_counter() - start) / 60:.1f} minutes\n")
    return failed


def _run(command: str, places: Mapping[str, Path]) -> str:
    words = [word.format_map(places) for word in shlex.split(command)]
    arguments = [sys.executable, "-m", *words]
    return subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout


def _main(argv: Sequence[str]) -> None:
    if len(argv) < 2 or not expanded(argv[1]).is_dir():
        raise InputError("Give the folder that holds the datasets.")
    for name in set(argv[2:]) - JOBS.keys():
        raise InputError(f"There is no job {name!r}.{suggestion(name, JOBS)}")
    workdir = expanded(flags.FLAGS.workdir)
    jobs = {name: JOBS[name] for name in argv[2:] or JOBS}
    if failed := reproduce(jobs, expanded(argv[1]), workdir):
        raise InputError(f"These jobs failed, for the reasons above: {', '.join(failed)}.")
    print(f"Each job's folder, and what it printed, are in {workdir}")


if __name__ == "__main__":
    flags.DEFINE_string("workdir", "out/reproduce", "The folder for all jobs' results.")
    try:
        app.run(_main)
    except InputError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command resumes.")
