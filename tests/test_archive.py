import pickle

import numpy as np
import pytest
from helpers import find_kaldi_program, run_command
from small_models import RunsCode

from elvc import ElvcError
from elvc.io import kaldi

MATRIX = np.random.default_rng(0).normal(size=(30, 7)).astype(np.float32)


def test_archive_bytes_equal_kaldi(tmp_path):
    kaldi.write_ark(path := tmp_path / "a.ark", "u1", np.array([[1, 2]]))
    assert path.read_bytes().hex(" ") == "75 31 20 00 42 46 4d 20 04 01 00 00 00 04 02 00 00 00 00 00 80 3f 00 00 00 40"
    assert kaldi.format_scp_line(path, "u1") == f"u1 {path}:3\n"


@pytest.mark.parametrize(
    ("method", "kind", "tolerance"), [(0, b"FM ", 0), (2, b"CM ", 0.03), (3, b"CM2", 1e-3), (5, b"CM3", 0.03)]
)
def test_archive_round_trips_through_kaldi(tmp_path, method, kind, tolerance):
    kaldi.write_ark(ours := tmp_path / "ours.ark", "語-1", MATRIX)
    (tmp_path / "ours.scp").write_text(kaldi.format_scp_line(ours, "語-1"))
    options = ["--compress=true", f"--compression-method={method}"] if method else []
    run_command(
        find_kaldi_program("copy-feats"),
        *options,
        f"scp:{tmp_path}/ours.scp",
        f"ark,scp:{tmp_path}/k.ark,{tmp_path}/k.scp",
    )
    assert kind in (tmp_path / "k.ark").read_bytes()[:12]
    np.testing.assert_allclose(dict(kaldi.read_ark(tmp_path / "k.ark"))["語-1"], MATRIX, atol=tolerance)
    np.testing.assert_allclose(kaldi.read_entry(*kaldi.read_scp(tmp_path / "k.scp")["語-1"]), MATRIX, atol=tolerance)


def test_archive_cannot_run_code(tmp_path):
    (tmp_path / "a.ark").write_bytes(b"u1 PKL" + pickle.dumps(RunsCode(tmp_path / "ran")))
    (tmp_path / "a.scp").write_text(f"u1 touch {tmp_path}/ran |\n")
    with pytest.raises(ElvcError, match="not a binary Kaldi matrix"):
        list(kaldi.read_ark(tmp_path / "a.ark"))
    with pytest.raises(ElvcError, match="OFFSET"):
        kaldi.read_scp(tmp_path / "a.scp")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("length", [10, 20, -1])
def test_truncated_archive_is_rejected(tmp_path, length):
    kaldi.write_ark(path := tmp_path / "a.ark", "u1", MATRIX)
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(ElvcError, match=r"a\.ark.*cut short"):
        list(kaldi.read_ark(path))


def test_archive_rejects_non_finite_values(tmp_path):
    with pytest.raises(ElvcError, match="u1: NaN"):
        kaldi.write_ark(tmp_path / "a.ark", "u1", MATRIX * np.inf)
