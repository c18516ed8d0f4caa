"""The methods by name."""

import importlib
import pkgutil
from pathlib import Path

from zsl_jax.core.method import REGISTRY, Method
from zsl_jax.core.wrappers import learned, photo_text, transductive  # noqa: F401 (model files name these too)
from zsl_jax.errors import InputError, suggestion

for _module in pkgutil.walk_packages([str(Path(__file__).parent)], "zsl_jax.methods."):
    importlib.import_module(_module.name)


def method_names() -> tuple[str, ...]:
    """The names that `get_method` knows.

    Returns:
        The names in alphabetical order, with those of any methods that you have defined.

    Examples:
        >>> "prototypes" in method_names()
        True
    """
    return tuple(sorted(name for name in REGISTRY if not name.startswith("+")))


def get_method(name: str, **settings: object) -> Method:
    """The method of that name, not yet fitted.

    Args:
        name: one of `method_names()`.
        **settings: values that replace the defaults. `method.settings()` lists them all.

    Returns:
        A method to give to `sweep` or `fit`.

    Raises:
        InputError: if the name or a setting is unknown, or a value is of the wrong kind.

    Examples:
        >>> get_method("lad", latent_size=32).settings()["latent_size"]
        32
    """
    if name not in method_names():
        raise InputError(
            f"There is no method {name!r}.{suggestion(name, method_names())} "
            f"The methods are {', '.join(method_names())}."
        )
    method = REGISTRY[name]()
    method.check_names(settings)
    return method.replace(**settings)


def as_method(method: Method | str) -> Method:
    """A method, or the one of this name."""
    if not isinstance(method, Method | str):
        raise InputError(
            f"The method must be a name or a Method, not a {type(method).__name__}. To fit on X "
            "and y, pass Dataset(X, y, attributes, seen) as the data, or use "
            "zsl_jax.sklearn.ZeroShotClassifier."
        )
    return get_method(method) if isinstance(method, str) else method
