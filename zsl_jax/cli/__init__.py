"""The `zsl-jax` command."""

import gc
import os
import sys
import warnings
from collections.abc import Sequence

from zsl_jax.cli.arguments import parser
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.files import compilation_cache
from zsl_jax.programs import shorten_waits


def main() -> None:
    """The program's entry, which alone may change settings of the process."""
    shorten_waits(may_train=any(word.startswith("--method") for word in sys.argv))
    os.environ["JAX_COMPILATION_CACHE_DIR"] = compilation_cache()
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    # The cache only saves time, so an unwritable or damaged one is no news.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # As after `| head`. Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    gc.freeze()  # Or the exit walks all that was imported.
    sys.exit(status)


def run(words: Sequence[str]) -> int:
    """Runs one command, and returns its exit status."""
    arguments = vars(parser().parse_args(words))
    with warnings.catch_warnings(action="default", category=ZslWarning):
        warnings.showwarning = lambda message, *_, **__: print(
            f"Warning: {message}", file=sys.stderr
        )
        try:
            arguments.pop("command")(**arguments)
        except BrokenPipeError:
            raise
        except (InputError, OSError, MemoryError) as error:
            print(f"Error: {str(error) or 'out of memory.'}", file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            print("Interrupted.", file=sys.stderr)
            return 130
    return 0
