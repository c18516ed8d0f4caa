"""Prints every workload beside its peers: `python -m benchmarks [WORKLOAD ...]`."""

import sys
from collections.abc import Sequence

from absl import app

from benchmarks.runner import WORKLOADS, report


def main(argv: Sequence[str]) -> None:
    if unknown := set(argv[1:]) - set(WORKLOADS):
        sys.exit(f"Error: there is no workload {unknown.pop()!r}. Choose from {WORKLOADS}.")
    report(argv[1:] or WORKLOADS)


if __name__ == "__main__":
    app.run(main)
