"""Runs the jobs behind the manual's figures. The same command resumes after an interruption.

python -m experiments.reproduce DATA [JOB ...] --workdir=OUT
"""

import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from absl import app, flags

from experiments.published import JOBS
from zsl_jax import InputError
from zsl_jax.errors import suggestion
from zsl_jax.files import expanded, write_text

Jobs = Mapping[str, Sequence[str]]


def reproduce(jobs: Jobs, data: Path, workdir: Path) -> list[str]:
    """Runs each job that has no NAME.txt yet, and writes its output there. Lists the failures."""
    failed = []
    for name, templates in jobs.items():
        places = {"data": data, "out": workdir, "here": workdir / name}
        commands = [[word.format_map(places) for word in shlex.split(t)] for t in templates]
        heading = "".join(f"$ python -m {shlex.join(words)}\n" for words in commands) + "\n"
        if (printed := workdir / f"{name}.txt").exists():
            if not printed.read_text(encoding="utf-8").startswith(heading):
                raise InputError(
                    f"{printed}: comes from other commands or data. Give another --workdir, or "
                    "remove this file and the job's folder."
                )
            continue
        print(f"{name}:", flush=True)
        start = time.perf_counter()
        try:
            text = "".join(map(_run, commands))
        except subprocess.CalledProcessError:
            failed.append(name)
        else:
            minutes = (time.perf_counter() - start) / 60
            write_text(printed, f"{heading}{text}\n{minutes:.1f} minutes\n")
    return failed


def with_inputs(jobs: Jobs, names: Iterable[str]) -> Jobs:
    """The named jobs and those whose results they read, in the order of `jobs`."""
    wanted = set(names)
    for name in reversed(list(jobs)):
        if name in wanted:
            wanted.update(re.findall(r"\{out\}/([\w-]+)", " ".join(jobs[name])))
    return {name: commands for name, commands in jobs.items() if name in wanted}


def _run(words: Sequence[str]) -> str:
    arguments = [sys.executable, "-m", *words]
    return subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout


def _main(argv: Sequence[str]) -> None:
    if len(argv) < 2 or not expanded(argv[1]).is_dir():
        raise InputError("Give the folder that holds the datasets.")
    for name in set(argv[2:]) - JOBS.keys():
        raise InputError(f"There is no job {name!r}.{suggestion(name, JOBS)}")
    data, workdir = expanded(argv[1]).resolve(), expanded(flags.FLAGS.workdir).resolve()
    if failed := reproduce(with_inputs(JOBS, argv[2:] or JOBS), data, workdir):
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
