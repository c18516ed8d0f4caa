"""Loading Hugging Face models: from the cache first, at one commit, and from safetensors alone."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from zsl_jax.errors import InputError

_Loaded = TypeVar("_Loaded")
_WEIGHTS = ("model.safetensors", "model.safetensors.index.json")


def load_pretrained(name: str, load: Callable[..., _Loaded], subject: str) -> tuple[_Loaded, str]:
    """What `load` returns, and a name under which the same files will be found again.

    Args:
        name: a folder, "OWNER/NAME" or "OWNER/NAME@REVISION".
        load: takes a name and keywords, and passes them on to each `from_pretrained`.
        subject: begins the message of any failure.
    """
    try:
        if Path(name).is_dir():
            return _load(name, load), name
        try:
            return _from_hub(name, load, local_files_only=True)
        except InputError:
            raise
        except Exception:  # The cache lacks some file.
            return _from_hub(name, load, local_files_only=False)
    except Exception as error:  # The hub, the file formats and the models share no base class.
        raise InputError(f"{subject} ({reason(error)})") from error


def has_text_tower(name: str) -> bool:
    """Whether a model encodes text as well as photos. Only its config is fetched."""
    import transformers

    def config(**source: Any) -> dict[str, Any]:
        return transformers.PreTrainedConfig.get_config_dict(repository, **source)[0]

    repository, _, revision = (name, "", "") if Path(name).is_dir() else name.partition("@")
    try:
        try:
            found = config(revision=revision or None, local_files_only=True)
        except OSError:
            found = {}
        return "text_config" in (found or config(revision=revision or None))
    except (OSError, ValueError) as error:
        raise InputError(f"The backbone {name!r} cannot be found. ({reason(error)})") from error


def reason(error: Exception) -> str:
    """The start of a library's message."""
    return str(error).strip().partition("\n")[0][:300]


def _from_hub(
    name: str, load: Callable[..., _Loaded], local_files_only: bool
) -> tuple[_Loaded, str]:
    from huggingface_hub import hf_hub_download

    repository, _, revision = name.partition("@")
    config = hf_hub_download(
        repository, "config.json", revision=revision or None, local_files_only=local_files_only
    )
    commit = Path(config).parent.name  # The cache keeps each commit's files in a folder so named.
    loaded = _load(repository, load, revision=commit, local_files_only=local_files_only)
    return loaded, f"{repository}@{commit}"


def _load(name: str, load: Callable[..., _Loaded], **source: Any) -> _Loaded:
    import transformers

    config, _ = transformers.PreTrainedConfig.get_config_dict(name, **source)
    if config.get("model_type") == "timm_wrapper":
        raise InputError(
            "It is a timm model, and those are not read. Use a model in transformers' own format, "
            "such as microsoft/resnet-50."
        )
    # The other format is a pickle. Left to find no safetensors itself, transformers would load a
    # stranger's pull request, or ask a conversion service to open one.
    if not any(_holds(name, file, **source) for file in _WEIGHTS):
        raise FileNotFoundError(f"It has no {_WEIGHTS[0]}.")
    return load(name, trust_remote_code=False, **source)


def _holds(name: str, file: str, **source: Any) -> bool:
    from huggingface_hub import errors, hf_hub_download

    if Path(name).is_dir():
        return Path(name, file).is_file()
    try:
        return bool(hf_hub_download(name, file, **source))
    except errors.RemoteEntryNotFoundError:
        return False
    except errors.LocalEntryNotFoundError:
        if source["local_files_only"]:
            return False
        raise  # The hub cannot be reached, which says nothing of the file.
