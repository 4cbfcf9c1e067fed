import hashlib
import shutil

import pytest
from helpers import run_command

from elvc import ElvcError, pretrained
from elvc.io import files
from elvc.pretrained import releases


@pytest.mark.parametrize(
    ("name", "full"),
    [
        ("openai/whisper-tiny", "openai/whisper-tiny"),
        ("./mine", "{}/mine"),
        ("WavLM-Large.pt", "{}/WavLM-Large.pt"),
        ("release:WavLM-Large.pt", "release:WavLM-Large.pt"),
        ("s3prl:wavlm_large", "s3prl:wavlm_large"),
        ("s3prl:wavlm_local:a.pt", "s3prl:wavlm_local:{}/a.pt"),
        ("openai-whisper:large-v3", "openai-whisper:large-v3"),
        ("class:a.py:Mine", "class:{}/a.py:Mine"),
        ("scp:feats/{side}.scp", "scp:{}/feats/{side}.scp"),
    ],
)
def test_resolve_model_name_makes_only_paths_absolute(tmp_path, monkeypatch, name, full):
    monkeypatch.chdir(tmp_path)
    assert pretrained.resolve_model_name(name) == full.replace("{}", str(tmp_path))


def test_hub_model_copy_has_the_same_digest(tmp_path, whisper_tiny):
    shutil.copytree(whisper_tiny.path, tmp_path / "copy")
    assert pretrained.locate_model(str(tmp_path / "copy"), download=False).sha256 == whisper_tiny.sha256


def test_release_is_cached_only_with_the_pinned_hash(tmp_path, monkeypatch):
    (source := tmp_path / "weights").write_bytes(b"weights")
    table = {
        "good": releases.Release(source.as_uri(), hashlib.sha256(b"weights").hexdigest()),
        "blob": releases.Release(source.as_uri(), run_command("git", "hash-object", source).strip(), "git blob"),
        "bad": releases.Release(source.as_uri(), "0" * 64),
    }
    monkeypatch.setattr(releases, "RELEASES", table)
    with pytest.raises(ElvcError, match="not downloaded yet"):
        pretrained.locate_model("release:good", download=False)
    for name in ("good", "blob"):
        assert pretrained.locate_model(f"release:{name}", download=True).path.read_bytes() == b"weights"
    with pytest.raises(ElvcError, match="pinned hash"):
        pretrained.locate_model("release:bad", download=True)
    assert not (files.get_cache_directory() / "bad").exists()
