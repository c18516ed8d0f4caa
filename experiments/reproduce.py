"""Runs the jobs behind the manual's figures. The same command resumes after an interruption.

python -m experiments.reproduce DATA [JOB ...] --workdir=OUT
python -m experiments.reproduce --list
"""

import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from absl import app, flags

from experiments.configs.published import JOBS
from experiments.configs.published.job import Job
from zsl_jax import InputError
from zsl_jax.errors import suggestion
from zsl_jax.files import expanded, write_text

Jobs = Mapping[str, Job]


def reproduce(jobs: Jobs, data: Path, workdir: Path) -> list[str]:
    """Runs each job that has no NAME.txt yet, and writes its output there. Lists the failures."""
    failed = []
    for name, job in jobs.items():
        commands = _commands(name, job, data, workdir)
        heading = f"{_typed(commands)}\n"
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
            write_text(printed, f"{heading}{text}\n{minutes:.1f} minutes\n{_stated(job)}")
    return failed


def with_inputs(jobs: Jobs, names: Iterable[str]) -> Jobs:
    """The named jobs and those whose results they read, in the order of `jobs`."""
    wanted = set(names)
    for name in reversed(list(jobs)):
        if name in wanted:
            words = [word for command in jobs[name].commands for word in command.words()]
            wanted.update(re.findall(r"\{out\}/([\w-]+)", " ".join(words)))
    return {name: job for name, job in jobs.items() if name in wanted}


def listing(jobs: Jobs) -> str:
    """Describes each job by its commands, its time and its expected figure."""
    entries = []
    for name, job in jobs.items():
        typed = _typed(_commands(name, job, Path("DATA"), Path("OUT")))
        readable = typed.replace("'\"'\"'", '"')  # A tuple's strings may have either quote.
        entries.append(f"{name}\n{readable}{_stated(job)}")
    return "\n".join(entries)


def _commands(name: str, job: Job, data: Path, workdir: Path) -> list[list[str]]:
    places = {"data": data, "out": workdir, "here": workdir / name}
    return [[word.format_map(places) for word in command.words()] for command in job.commands]


def _typed(commands: Sequence[Sequence[str]]) -> str:
    return "".join(f"$ python -m {shlex.join(words)}\n" for words in commands)


def _stated(job: Job) -> str:
    source = f" (docs/{job.page})" if job.page else ""
    return f"Published time: {job.time}\nExpected: {job.expected}{source}\n"


def _run(words: Sequence[str]) -> str:
    arguments = [sys.executable, "-m", *words]
    return subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout


def _main(argv: Sequence[str]) -> None:
    if flags.FLAGS.list:
        print(listing(JOBS), end="")
        return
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
    flags.DEFINE_bool("list", False, "Print each job's commands, time and figure, and run none.")
    try:
        app.run(_main)
    except InputError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command resumes.")
