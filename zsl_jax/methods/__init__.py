"""The zero-shot methods. Every file in this folder is imported, so a new one needs no listing."""

import importlib
import pkgutil

from zsl_jax.errors import InputError, suggestion
from zsl_jax.interface.method import REGISTRY, Method

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")


def method_names() -> tuple[str, ...]:
    """The names that `get_method` knows."""
    return tuple(sorted(REGISTRY))


def get_method(name: str, **settings: object) -> Method:
    """The method of that name, with its default settings but for those given."""
    if name not in REGISTRY:
        raise InputError(
            f"There is no method {name!r}.{suggestion(name, REGISTRY)} "
            f"The methods are {', '.join(method_names())}."
        )
    method = REGISTRY[name]()
    method.check_names(settings)
    return method.replace(**settings)
