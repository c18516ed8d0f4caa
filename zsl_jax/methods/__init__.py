"""The zero-shot methods. Every file in this folder is imported, so a new one needs no listing."""

import importlib
import pkgutil

from zsl_jax.errors import InputError, suggestion
from zsl_jax.interface.method import REGISTRY, Method
from zsl_jax.wrappers import learned, photo_text, transductive  # noqa: F401 (model files name these too)

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")


def method_names() -> tuple[str, ...]:
    """The names that `get_method` knows."""
    return tuple(sorted(name for name in REGISTRY if not name.startswith("+")))


def get_method(name: str, **settings: object) -> Method:
    """The method of that name, with its default settings but for those given."""
    if name not in method_names():
        raise InputError(
            f"There is no method {name!r}.{suggestion(name, method_names())} "
            f"The methods are {', '.join(method_names())}."
        )
    method = REGISTRY[name]()
    method.check_names(settings)
    return method.replace(**settings)
