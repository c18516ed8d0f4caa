"""One table of several finished runs, such as those of different datasets.

python -m experiments.summary RUN [TITLE=RUN ...] --workdir=OUT
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from absl import app, flags

from experiments.harness import summaries
from experiments.harness.options import readers
from experiments.harness.results import FORMAT
from experiments.harness.tables import Table
from experiments.harness.workdir import locked
from zsl_jax import InputError
from zsl_jax.files import expanded


def summarise(runs: Sequence[str], workdir: Path) -> Table:
    """Writes `joined.csv`, `.tex` and `.md`. A run's title is by default its folder's name."""
    if not runs:
        raise InputError("Give the workdir of at least one finished run.")
    found = {}
    for run in runs:
        title, _, folder = ("", "", run) if expanded(run).is_dir() else run.rpartition("=")
        if (title := title or expanded(folder).resolve().name) in found:
            raise InputError(f"Two runs are called {title!r}. Give each as TITLE=RUN.")
        found[title] = _read(expanded(folder) / "results.json")
    table = summaries.joined(found)
    with locked(workdir, 0):
        summaries.write(table, workdir, "joined")
    return table


def _read(path: Path) -> summaries.Results:
    try:
        results = json.loads(path.read_bytes())
        if results["format"] > FORMAT:
            raise InputError("It is from a newer release.")
        if results["launcher"] not in (launchers := readers("splits")):
            raise InputError(f"It is not of one of the launchers {', '.join(launchers)}.")
        summaries.joined({"": results})
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: cannot be summarised. {error}") from error
    return results


if __name__ == "__main__":
    out = flags.DEFINE_string("workdir", "out/summary", "The folder for the table.")

    def main(argv: Sequence[str]) -> None:
        try:
            print(summarise(argv[1:], expanded(out.value)))
        except InputError as error:
            sys.exit(f"Error: {error}")

    app.run(main)
