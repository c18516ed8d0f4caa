"""What the launchers share: flags, JAX's set-up, and errors without tracebacks."""

import ast
import contextlib
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
from absl import app, flags, logging
from ml_collections import ConfigDict, config_flags

from experiments.harness import options, repeats, summaries
from experiments.harness.processes import joined
from experiments.harness.workdir import check_free, check_spares, clear, locked
from zsl_jax import InputError
from zsl_jax.files import cache_settings, expanded
from zsl_jax.tuning.devices import wait_for_processes

_CONFIGS = Path(__file__).parents[1] / "configs"


def launch(
    run: repeats.Run,
    name: str,
    prepare: Callable[[ConfigDict], Any],
    report: repeats.Report = summaries.report,
) -> None:
    """Parses the command line and calls `run(config, workdir)`.

    `prepare(config)` reads and checks the run's inputs. It must pass before a run is overwritten.
    `options.READS[name]` lists the options that the launcher reads. `report` sums up a run on
    several splits or seeds.
    """
    config = config_flags.DEFINE_config_file(
        "config", None, f"A file, or one of {', '.join(_packaged())}. The default is glyphs."
    )
    workdir = flags.DEFINE_string("workdir", f"out/{name}", "The folder for the results.")
    overwrite = flags.DEFINE_bool("overwrite", False, "Replace another run in the workdir.")
    coordinator = flags.DEFINE_string("coordinator", None, "HOST:PORT of process 0, if several.")
    processes = flags.DEFINE_integer("num_processes", None, "How many processes share the run.")
    process = flags.DEFINE_integer("process_id", None, "This process's number, from 0.")
    flags.adopt_module_key_flags(sys.modules[__name__])

    def main(extra: Sequence[str]) -> None:
        if not flags.FLAGS["verbosity"].present:  # Or JAX reports each backend that is absent.
            logging.set_verbosity(logging.WARNING)
        try:
            if extra[1:]:
                raise InputError(f"Unexpected argument {extra[1]!r}. Write --flag=value.")
            if len({flag.value is None for flag in (coordinator, processes, process)}) > 1:
                raise InputError("Give --coordinator, --num_processes and --process_id together.")
            if coordinator.value and name not in options.DISTRIBUTED:
                raise InputError(f"experiments.{name} runs as one process. Drop --coordinator.")
            flagged = config_flags.get_override_values(flags.FLAGS["config"])
            options.check(name, config.value, flagged)
            repeats.check(config.value)
            with contextlib.ExitStack() as stack:
                stack.enter_context(locked(folder := expanded(workdir.value), process.value or 0))
                _set_up_jax(config.value)
                if coordinator.value:
                    assert processes.value is not None and process.value is not None
                    stack.enter_context(joined(coordinator.value, processes.value, process.value))
                check_free(folder, name, config.value, overwrite.value)
                if overwrite.value:
                    prepare(config.value)
                    check_spares(folder, config.value.data.path)
                    _clear_together(folder, config.value.figures.comparison)
                if config.value.splits or config.value.seeds > 1:
                    repeats.repeat(run, name, config.value, folder, report)
                else:
                    run(config.value, folder)
        except InputError as error:
            sys.exit(f"Error: {error}")
        except KeyboardInterrupt:
            sys.exit("Interrupted. The same command, without --overwrite, resumes the run.")

    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    app.run(main, flags_parser=_parse)


def _clear_together(folder: Path, reused: str | None) -> None:
    """Every process clears, as disks may not be shared: after all checks, and before any writes."""
    wait_for_processes()
    clear(folder, reused)
    wait_for_processes()


def _packaged() -> list[str]:
    return sorted(path.stem for path in _CONFIGS.glob("[!_]*.py"))


def _parse(argv: list[str]) -> list[str]:
    parser = flags.FLAGS["config"].parser
    parse_file = parser.parse

    def parse_name_or_file(value: str) -> Any:
        if value in _packaged():
            return parse_file(str(_CONFIGS / f"{value}.py"))
        if not Path(value.partition(".py:")[0] + ".py" * (".py:" in value)).is_file():
            raise InputError(f"No such file. The packaged configs are {', '.join(_packaged())}.")
        return parse_file(value)

    parser.parse = parse_name_or_file  # type: ignore[method-assign, assignment]
    # ml_collections reads the overrides from sys.argv, and only those after --config.
    given = [word for word in argv[1:] if word.startswith(("--config=", "-config="))]
    if not given and "--config" not in argv:
        given = ["--config=glyphs"]
    sys.argv[1:] = given + [word for word in argv[1:] if word not in given]
    try:
        return flags.FLAGS(sys.argv)
    except (flags.Error, AttributeError, KeyError, TypeError, ValueError, OSError) as error:
        # A mistyped config key arrives as a bare AttributeError or KeyError.
        message = re.sub(r' Other fields present: "\{.*\}"(\\n)?', " ", str(error))
        sys.exit(f"Error: {' '.join(message.split())}")


def _set_up_jax(config: ConfigDict) -> None:
    if config.tuning.dtype == "float64":
        jax.config.update("jax_enable_x64", True)
    for name, value in cache_settings().items():  # JAX has read the environment already.
        jax.config.update(name.lower(), value if name.endswith("DIR") else ast.literal_eval(value))
    # The cache only saves time, so an unwritable or damaged one is no news.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
