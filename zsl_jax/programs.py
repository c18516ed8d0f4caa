"""Settings of the whole process, which only the command and the launchers may change."""

import gc
import os

# On a CPU these halve the time to compile. XLA ignores any of them that it does not know.
_QUICK_COMPILING = "xla_cpu_disable_loop_unrolling,xla_cpu_disable_slp_vectorizer"
_OLD_EMITTERS = "xla_cpu_disable_new_fusion_emitters"  # With it SSE trains a third as fast.


def shorten_waits(may_train: bool) -> None:
    """Call it before JAX first computes. A user's own settings prevail.

    Args:
        may_train: whether a method may train on batches, which outlasts compiling.
    """
    gc.set_threshold(100_000)  # Importing and tracing make many objects, and little garbage.
    options = _QUICK_COMPILING if may_train else f"{_QUICK_COMPILING},{_OLD_EMITTERS}"
    ours = f"--xla_backend_extra_options={options}"
    if not (flags := os.environ.get("XLA_FLAGS", "")) or flags.startswith("--"):  # Not a file.
        os.environ["XLA_FLAGS"] = f"{ours} {flags}".strip()
