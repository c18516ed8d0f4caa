"""Loading by name, from a mock of the hub that takes the place of the client's network."""

import hashlib
import re
import shutil

import pytest

from tests.data.test_photos import tiny_model
from tests.words.test_text_models import set_pooling, tiny_clip
from zsl_jax.data.backbones import Identity, moved, portable
from zsl_jax.errors import InputError
from zsl_jax.networks.backbone import Backbone
from zsl_jax.networks.hub import has_text_tower
from zsl_jax.networks.text_model import TextModel
from zsl_jax.words import encoders, word_vectors

pytest.importorskip("transformers")
hub, httpx = pytest.importorskip("huggingface_hub"), pytest.importorskip("httpx2")

NAME, FIRST, SECOND = "someone/tiny", "1" * 40, "2" * 40


class Hub:
    """One repository, whose commits are folders. The last by name is main."""

    def __init__(self, folder):
        self.commits, self.cache, self.requests = folder / "commits", folder / "cache", []
        self.gated = False

    def __call__(self, request):
        self.requests.append(str(request.url))
        pattern = rf"(?:/api/models)?/{NAME}(?:/(revision|tree|resolve)/(\w+)/?(.*))?"
        if not (found := re.fullmatch(pattern, request.url.path)):
            return httpx.Response(404, headers={"X-Error-Code": "EntryNotFound"})
        kind, revision, name = found.groups("main")
        commit = max(self.commits.iterdir()) if revision == "main" else self.commits / revision
        if not commit.exists():
            return httpx.Response(404, headers={"X-Error-Code": "RevisionNotFound"})
        if kind == "tree":
            files = (path for path in commit.rglob("*") if path.is_file())
            return httpx.Response(200, json=[self._entry(commit, file) for file in files])
        if kind != "resolve":
            return httpx.Response(200, json={"id": NAME, "sha": commit.name})
        if self.gated:
            return httpx.Response(401, headers={"X-Error-Code": "GatedRepo"})
        if not (file := commit / name).exists():
            return httpx.Response(404, headers={"X-Error-Code": "EntryNotFound"})
        content = file.read_bytes()
        headers = {"X-Repo-Commit": commit.name, "ETag": hashlib.sha1(content).hexdigest()}
        return httpx.Response(200, headers=headers, content=content)

    def _entry(self, commit, file):
        content, path = file.read_bytes(), file.relative_to(commit).as_posix()
        oid = hashlib.sha1(content).hexdigest()
        return {"type": "file", "path": path, "size": len(content), "oid": oid}

    def downloads(self):
        return {url.partition("/resolve/")[2][41:] for url in self.requests if "/resolve/" in url}


@pytest.fixture
def remote(tmp_path, monkeypatch):
    mock = Hub(tmp_path)
    client = httpx.Client(transport=httpx.MockTransport(mock))
    monkeypatch.setattr(hub.utils._http, "_GLOBAL_CLIENT", client)
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(mock.cache))
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", False)
    return mock


def test_a_cached_model_asks_the_hub_nothing(remote):
    tiny_model(remote.commits / FIRST, 0)
    identity = Backbone(NAME).identity
    assert identity.startswith(f"{NAME}@{FIRST}#")
    remote.requests.clear()
    assert Backbone(NAME).identity == Backbone(identity).identity == identity
    assert not remote.requests


def test_a_change_upstream_locks_nobody_out(remote):
    tiny_model(remote.commits / FIRST, 0)
    identity = Backbone(NAME).identity
    tiny_model(remote.commits / SECOND, 1)
    shutil.rmtree(remote.cache)
    assert Identity.parse(Backbone(NAME).identity).digest != Identity.parse(identity).digest
    assert Backbone(identity).identity == identity
    without_commit = f"{NAME}#v1-{Identity.parse(identity).digest}"
    with pytest.raises(InputError, match="NAME@REVISION"):
        Backbone(without_commit)
    Backbone(moved(without_commit, f"{NAME}@{FIRST}"))


def test_a_rewritten_history_serves_if_the_weights_are_the_same(remote):
    tiny_model(remote.commits / FIRST, 0)
    identity = Backbone(NAME).identity
    (remote.commits / FIRST).rename(remote.commits / SECOND)
    shutil.rmtree(remote.cache)
    assert Backbone(identity).identity == identity
    with pytest.raises(InputError, match="cannot be loaded"):
        Backbone(f"{NAME}@{FIRST}")


@pytest.mark.parametrize("use", [Backbone, lambda name: word_vectors(name, ["red"])])
def test_without_safetensors_nothing_else_is_asked_for(remote, use):
    tiny_model(folder := remote.commits / FIRST, 0)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"has no model\.safetensors"):
        use(NAME)
    assert remote.downloads() == {"config.json", "preprocessor_config.json"}
    assert all(re.search(f"{NAME}/(revision|tree|resolve)/", url) for url in remote.requests)


def test_only_what_is_needed_is_downloaded(remote):
    tiny_model(folder := remote.commits / FIRST, 0)
    (folder / "onnx").mkdir()
    for name in ("pytorch_model.bin", "modeling.py", "model.fp16.safetensors", "onnx/config.json"):
        (folder / name).write_text("{}")
    assert not has_text_tower(NAME)
    assert remote.downloads() == {"config.json"}
    Backbone(NAME)
    assert remote.downloads() == {"config.json", "preprocessor_config.json", "model.safetensors"}


@pytest.mark.parametrize("use", [Backbone, has_text_tower, TextModel.load])
def test_a_portable_folder_is_never_looked_up(remote, use, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "one machine"))
    name = portable("/models/tiny")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "another"))
    with pytest.raises(InputError, match=r"folder tiny is not there.*--backbone"):
        use(name)
    assert not remote.requests


def test_words_complete_a_cache_that_photos_began(remote):
    tiny_clip(remote.commits / FIRST)
    for name in ("config.json", "preprocessor_config.json", "model.safetensors"):
        hub.hf_hub_download(NAME, name)
    remote.requests.clear()
    Backbone(NAME)
    assert not remote.requests
    expected = word_vectors(remote.commits / FIRST, ["red"])["red"].tolist()
    assert word_vectors(NAME, ["red"])["red"].tolist() == expected
    remote.requests.clear()
    assert word_vectors(NAME, ["red"])["red"].tolist() == expected
    assert not remote.requests


@pytest.mark.parametrize("use", [Backbone, has_text_tower])
def test_a_gated_model_says_how_to_get_in(remote, use):
    tiny_model(remote.commits / FIRST, 0)
    remote.gated = True
    with pytest.raises(InputError, match=f"is gated: accept its terms at .*{NAME}.*HF_TOKEN"):
        use(NAME)


def test_an_encoders_pooling_is_fetched_into_a_cache_that_lacks_it(remote):
    tiny_clip(folder := remote.commits / FIRST, text_only=True)
    set_pooling(folder, pooling_mode_cls_token=True)
    hub.snapshot_download(NAME, ignore_patterns="*/*")
    assert encoders.pinned(NAME) == f"{NAME}@{FIRST}#own-pooling"
