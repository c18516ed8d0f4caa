"""Loading Hugging Face models: from the cache first, at one commit, and from safetensors alone."""

import contextlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from zsl_jax.data.backbones import folder_of
from zsl_jax.errors import InputError, check_version

_Loaded = TypeVar("_Loaded")
_WEIGHTS = ("model.safetensors", "model.safetensors.index.json")
# Settings, vocabularies and weights. The other formats of weights are pickles.
_FILES = ["*.json", "*.txt", "*.model", "*.spm", "*.codes", _WEIGHTS[0], "model-*.safetensors"]
_SUBFOLDERS = "[!1]*/*"  # All but a sentence encoder's 1_Pooling.


def transformers_module(subject: str, extra: str) -> Any:
    """The library. Errors tell how to install the `extra` that the `subject` needs."""
    mend = f"the project's folder, pip install '.[{extra}]'."
    try:
        import torch
        import transformers
    except ImportError as error:
        raise InputError(f"{subject} needs the {extra} extra: in {mend}") from error
    check_version("PyTorch", torch.__version__, "2.6", f"In {mend}")
    check_version("transformers", transformers.__version__, "5.27", f"In {mend}")
    return transformers


def load_pretrained(name: str, load: Callable[..., _Loaded], subject: str) -> tuple[_Loaded, str]:
    """What `load` returns, and a name under which the same files will be found again.

    Args:
        name: a folder, its portable name, "OWNER/NAME" or "OWNER/NAME@REVISION".
        load: takes a folder and keywords, and passes them on to each `from_pretrained`.
        subject: begins the message of any failure.
    """

    def checked(folder: Path) -> _Loaded:
        if "pretrained_cfg" in _config(folder):
            raise InputError(
                "It is a timm model, and those are not read. Use a model in transformers' own "
                "format, such as microsoft/resnet-50."
            )
        if not any((folder / file).is_file() for file in _WEIGHTS):
            raise InputError(f"It has no {_WEIGHTS[0]}.")
        return load(str(folder), trust_remote_code=False)

    return _read(name, _FILES, checked, subject)


def on_disk(name: str) -> tuple[Path, str] | None:
    """The folder and the lasting name that `load_pretrained` would try first, with no download."""
    with contextlib.suppress(Exception):  # Loading says what is wrong.
        return (folder, name) if (folder := folder_of(name)) else _snapshot(name, _FILES, True)
    return None


def has_text_tower(name: str) -> bool:
    """Whether a model encodes text as well as photos. Only its config is fetched."""
    config, _ = _read(name, ["config.json"], _config, f"The backbone {name!r} cannot be found.")
    return "text_config" in config


def reason(error: Exception) -> str:
    """The start of a library's message."""
    return str(error).strip().partition("\n")[0][:300]


@contextlib.contextmanager
def quiet(logging: Any) -> Iterator[None]:
    """Hides the report that a classifier's head goes unused."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)


def _config(folder: Path) -> dict[str, object]:
    return json.loads((folder / "config.json").read_bytes())


def _snapshot(name: str, files: list[str], cached: bool) -> tuple[Path, str]:
    from huggingface_hub import errors, snapshot_download

    repository, _, revision = name.partition("@")
    try:
        path = snapshot_download(
            repository,
            revision=revision or None,
            allow_patterns=files,
            ignore_patterns=_SUBFOLDERS,
            local_files_only=cached,
        )
    except errors.GatedRepoError as error:
        raise InputError(
            f"It is gated: accept its terms at https://huggingface.co/{repository}, then run "
            "`hf auth login` or set HF_TOKEN."
        ) from error
    return Path(path), f"{repository}@{Path(path).name}"  # It is named by its commit.


def _read(
    name: str, files: list[str], read: Callable[[Path], _Loaded], subject: str
) -> tuple[_Loaded, str]:
    def from_hub(cached: bool) -> tuple[_Loaded, str]:
        folder, place = _snapshot(name, files, cached)
        return read(folder), place

    try:
        if folder := folder_of(name):
            return read(folder), name
        with contextlib.suppress(Exception):  # The cache may lack some file.
            return from_hub(cached=True)
        return from_hub(cached=False)
    except Exception as error:  # The hub, the file formats and the models share no base class.
        raise InputError(f"{subject} ({reason(error)})") from error
