"""Partial hub caches, pinned revisions and the digest cache, against a mock hub and a private cache."""

import hashlib
import json
import shutil
import threading
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from huggingface_hub import constants
from mock_hub import REPOSITORY, MockHub

from elvc import ElvcError, pretrained
from elvc.specs import ExemplarSpec, Feature, VocoderSpec
from elvc.systems import model_directory

TOKENIZER_FILES = ["special_tokens_map.json", "tokenizer_config.json", "vocab.json"]
CHECKPOINT = {"config.json": b'{"architectures": ["Wav2Vec2ForCTC"]}', "model.safetensors": b"weights"}
MODEL_FILES = CHECKPOINT | {name: name.encode() for name in ["preprocessor_config.json", *TOKENIZER_FILES]}
REPOSITORY_FILES = MODEL_FILES | {"README.md": b"text", "pytorch_model.bin": b"pickle", "onnx/config.json": b"{}"}
PARTIAL_SUBSETS = [
    list(CHECKPOINT),
    ["config.json"],
    ["README.md"],
    ["config.json", "pytorch_model.bin"],
    *([name for name in MODEL_FILES if name != omitted] for omitted in MODEL_FILES),
]


def compute_reference_digest(files):
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    return hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with MockHub() as server:
        server.add_commit(REPOSITORY_FILES, "main", "v1.0")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("HF_HOME", str(tmp_path / "huggingface"))
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "huggingface/hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def populate_cache(names, has_listing=False):
    """Download files one by one, as transformers does, or as a snapshot, which also caches the file listing."""
    if has_listing:
        return Path(huggingface_hub.snapshot_download(REPOSITORY, allow_patterns=names))
    paths = [huggingface_hub.hf_hub_download(REPOSITORY, name) for name in names]
    return Path(paths[0]).parent


def store_model(directory, name, source):
    spec = ExemplarSpec(match=Feature(model=name), weight=None, vocoder=VocoderSpec(), k=1, reg=1, rows="frame")
    model_directory.save_model(directory, spec, {"match": np.zeros((1, 1), np.float32)}, {name: source})
    return model_directory.read_model(directory)


def store_hub_model(directory, hub, files):
    source = pretrained.Pretrained(path=directory, sha256=compute_reference_digest(files), revision=hub.refs["main"])
    return store_model(directory, REPOSITORY, source)


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize("has_listing", [False, True])
@pytest.mark.parametrize("names", PARTIAL_SUBSETS, ids="+".join)
def test_partial_cache_is_rejected_offline_and_completed_online(hub, monkeypatch, names, has_listing):
    snapshot = populate_cache(names, has_listing)
    with pytest.raises(ElvcError, match=r"cached snapshot .* lacks .*run stage 0"):
        pretrained.locate_model(REPOSITORY, download=False)
    with monkeypatch.context() as offline:
        offline.setattr(constants, "HF_HUB_OFFLINE", True)
        with pytest.raises(ElvcError, match=r"cached snapshot .* lacks .*run stage 0"):
            pretrained.locate_model(REPOSITORY, download=True)
    hub.add_commit(REPOSITORY_FILES | {"model.safetensors": b"newer"}, "main")
    model = pretrained.locate_model(REPOSITORY, download=True)
    assert (model.path, model.sha256) == (snapshot, compute_reference_digest(MODEL_FILES))
    hub.request_count = 0
    assert [pretrained.locate_model(REPOSITORY, download=download) for download in (False, True)] == [model, model]
    assert hub.request_count == 0


def test_deleted_blob_is_downloaded_again(hub):
    model = pretrained.locate_model(REPOSITORY, download=True)
    (model.path / "vocab.json").resolve().unlink()
    assert pretrained.locate_model(REPOSITORY, download=True) == model
    assert read_files(model.path) == MODEL_FILES


def test_sharded_checkpoint_is_completed(hub):
    shards = {"model-1.safetensors": b"1", "model-2.safetensors": b"2"}
    index = json.dumps({"weight_map": {name: name for name in shards}}).encode()
    files = {"config.json": b"{}", "model.safetensors.index.json": index, "extra.json": b"[]"} | shards
    hub.add_commit(files, "main")
    populate_cache(["config.json", "model.safetensors.index.json", "model-1.safetensors"])
    assert pretrained.locate_model(REPOSITORY, download=True).sha256 == compute_reference_digest(files)


@pytest.mark.parametrize("download", [False, True])
def test_complete_cache_without_listing_works_offline(hub, monkeypatch, download):
    populate_cache(MODEL_FILES)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert pretrained.locate_model(REPOSITORY, download=download).sha256 == compute_reference_digest(MODEL_FILES)


def test_stored_model_completes_partial_cache(hub, tmp_path):
    populate_cache(CHECKPOINT)
    source = store_hub_model(tmp_path / "model", hub, MODEL_FILES).locate_pretrained()[REPOSITORY]
    assert read_files(source.path) == MODEL_FILES


@pytest.mark.parametrize("cached_names", [[], list(CHECKPOINT), list(REPOSITORY_FILES)], ids=len)
def test_model_built_from_partial_cache_gets_only_its_files(hub, tmp_path, monkeypatch, cached_names):
    if cached_names:
        populate_cache(cached_names)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    model = store_hub_model(tmp_path / "model", hub, CHECKPOINT)
    for _ in range(2):
        assert read_files(model.locate_pretrained()[REPOSITORY].path) == CHECKPOINT


def test_model_built_from_pickled_weights_opens_from_supplied_directory(hub, tmp_path):
    files = {name: REPOSITORY_FILES[name] for name in ("config.json", "pytorch_model.bin")}
    directory = shutil.copytree(populate_cache(REPOSITORY_FILES), tmp_path / "copy")
    shutil.rmtree(constants.HF_HUB_CACHE)
    model = store_hub_model(tmp_path / "model", hub, files)
    assert read_files(model.locate_pretrained([directory])[REPOSITORY].path) == files


def test_stored_model_rejects_different_weights(hub, tmp_path):
    model = store_hub_model(tmp_path / "model", hub, MODEL_FILES | {"model.safetensors": b"different"})
    with pytest.raises(ElvcError, match=f"built with another {REPOSITORY}"):
        model.locate_pretrained()


@pytest.mark.parametrize("revision", ["v1.0", "a" * 40, "refs/pr/1"])
def test_pinned_revision_is_used_and_stored(hub, tmp_path, revision):
    commit = hub.refs["refs/pr/1"] = hub.refs["main"]
    hub.add_commit(REPOSITORY_FILES | {"model.safetensors": b"newer"}, "main")
    name = pretrained.resolve_model_name(f"{REPOSITORY}@{revision}")
    source = pretrained.locate_model(name, download=True)
    assert (source.revision, source.sha256) == (commit, compute_reference_digest(MODEL_FILES))
    assert pretrained.locate_model(name, download=False) == source
    assert pretrained.locate_model(REPOSITORY, download=True).sha256 != source.sha256
    identities = [pretrained.build_identity(Feature(model=alias), {alias: source}) for alias in (name, REPOSITORY)]
    assert identities[0] == identities[1]

    model = store_model(tmp_path / "model", name, source)
    hub.refs["v1.0"] = hub.refs["refs/pr/1"] = hub.refs["main"]
    shutil.rmtree(source.path)
    assert model.locate_pretrained() == {name: source}


def test_unknown_revision_is_named(hub):
    with pytest.raises(ElvcError, match=f"{REPOSITORY}@v9: cannot get it .*404"):
        pretrained.locate_model(f"{REPOSITORY}@v9", download=True)


@pytest.mark.parametrize(
    ("name", "location", "revision"),
    [
        ("lab/model@v1", "lab/model", "v1"),
        ("s3prl:hf_hubert_custom:lab/model@v1", "lab/model", "v1"),
        ("existing@v1", "{}/existing@v1", None),
        ("./model@v1", "{}/model@v1", None),
        ("model@v1.pt", "{}/model@v1.pt", None),
    ],
)
def test_only_hub_names_have_a_revision(tmp_path, monkeypatch, name, location, revision):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "existing@v1").mkdir()
    parsed = pretrained.parse_model_name(pretrained.resolve_model_name(name))
    assert (parsed.location, parsed.revision) == (location.format(tmp_path), revision)


@pytest.mark.parametrize("layout", ["shared blobs", "no symlinks", "local directory", "local file", "supplied"])
def test_weights_are_hashed_again_only_after_a_change(hub, tmp_path, monkeypatch, layout):
    snapshot = pretrained.locate_model(REPOSITORY, download=True).path
    name, weights = REPOSITORY, snapshot / "model.safetensors"
    if layout == "shared blobs":
        blob, shared_blob = weights.resolve(), Path(constants.HF_HUB_CACHE, "blobs/ab", "ab" * 32)
        shared_blob.parent.mkdir(parents=True)
        blob.symlink_to(blob.rename(shared_blob))
    elif layout == "no symlinks":
        weights.resolve().replace(weights)
    else:
        weights = shutil.copytree(snapshot, tmp_path / "copy") / weights.name
        name = str(weights if layout == "local file" else weights.parent)
    source = pretrained.locate_model(name, download=False)
    pretrained.register_local_model(source)
    model = store_model(tmp_path / "model", name, source)
    supplied = [source.path] if layout == "supplied" else []
    model.locate_pretrained(supplied)
    with monkeypatch.context() as patch:
        patch.setattr(hashlib, "file_digest", lambda file, _: pytest.fail(f"{file.name} was hashed again"))
        model.locate_pretrained(supplied)
    weights.write_bytes(b"modified weights")
    with pytest.raises(ElvcError, match="built with another"):
        model.locate_pretrained(supplied)


@pytest.mark.parametrize("blocked_path", ["cache", "cache/elvc/file_digests.json"])
def test_unusable_digest_cache_is_ignored(hub, tmp_path, blocked_path):
    (tmp_path / blocked_path).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / blocked_path).write_text("{")
    assert pretrained.locate_model(REPOSITORY, download=True).sha256 == compute_reference_digest(MODEL_FILES)
