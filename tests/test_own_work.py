"""Test that external audio, features and classes can be added to a run through the config alone."""

import re

import kaldiio
import numpy as np
import pytest
import soundfile
from helpers import (
    LOG_MEL,
    QUICK,
    ROOT,
    count_pending_tasks,
    make_vowel,
    make_vowel_corpus,
    read_tsv,
    write_config,
    write_wav,
)
from in_process import run_recipe

import elvc
from elvc.corpus.reader import CorpusReader
from elvc.io import kaldi
from elvc.io.files import compute_file_digest
from elvc.recipe.external import ExternalInputs

pytestmark = pytest.mark.slow

LLE = QUICK["systems"]["lle"]


@pytest.fixture(scope="module")
def workdir(tmp_path_factory):
    workdir = tmp_path_factory.mktemp("own")
    run_recipe(workdir, corpus=make_vowel_corpus(workdir / "amy"), conf=write_config(workdir / "quick.yaml", QUICK))
    return workdir


def read_scores(workdir, tag):
    return {row.pop("system"): row for row in read_tsv(workdir / "exp" / tag / "results.tsv")}


def test_external_audio_is_scored_from_stage_7(workdir):
    external_system = {"type": "audio", "folder": str(workdir / "external")}
    write_config(workdir / "quick.yaml", QUICK | {"systems": QUICK["systems"] | {"external": external_system}})
    assert "external/amy/s4.wav is missing" in run_recipe(workdir, conf=workdir / "quick.yaml", stage=7, ok=False)
    write_wav(workdir / "external/s4.flac", soundfile.read(workdir / "amy/el/s4.wav")[0])
    run_recipe(workdir, stage=7)
    assert read_scores(workdir, "quick")["external"] == read_scores(workdir, "quick")["el"]
    write_wav(workdir / "external/s4.flac", make_vowel(seed=7))
    expected_steps = ["import_audio", "score_acoustics", "collect_scores", "draw_speech"]
    assert count_pending_tasks(run_recipe(workdir, stage=7)) == dict.fromkeys(expected_steps, 1)


def test_stored_features_serve_as_match_weight_and_target(workdir):
    for side in ("el", "nl"):
        [scp] = (workdir / "dump/features").glob(f"log_mel*/amy/{side}/feats.scp")
        # Other toolkits use their own ids, and output one more frame.
        matrices = {
            key[4:]: np.pad(kaldi.read_entry(*entry), [(0, 1), (0, 0)]) for key, entry in kaldi.read_scp(scp).items()
        }
        kaldiio.save_ark(f"{workdir}/{side}.ark", matrices, scp=f"{workdir}/{side}.scp")
    stored = f"scp:{workdir}/{{side}}.scp"
    vocoder = {"features": f"scp:{workdir}/dump/features/world/{{speaker}}/nl/feats.scp"}
    conf = write_config(
        workdir / "stored.yaml", {"vocoder": vocoder, "systems": {"lle": LLE | {"match": stored, "weight": stored}}}
    )
    run_recipe(workdir, conf=conf)
    assert read_scores(workdir, "stored")["lle"] == read_scores(workdir, "quick")["lle"]
    assert str(workdir) not in (workdir / "exp/stored/lle/amy/model/model.yaml").read_text()
    with pytest.raises(elvc.ElvcError, match="stored features cannot be computed"):
        elvc.Converter.load(workdir / "exp/stored/lle/amy/model")

    kaldiio.save_ark(
        f"{workdir}/nl.ark", {key: matrix[:-4] for key, matrix in matrices.items()}, scp=f"{workdir}/nl.scp"
    )
    assert re.search(r"amy-s1: .*20 ms hop", run_recipe(workdir, ok=False))

    one_side = f"scp:{workdir}/el.scp"
    write_config(conf, {"systems": {"lle": LLE | {"match": one_side, "weight": one_side}}})
    assert "two recordings would get the same features" in run_recipe(workdir, ok=False)


def test_converter_loads_a_class_only_when_its_file_is_given(workdir):
    (workdir / "tone.py").write_text(
        "import numpy as np\nfrom elvc.vocoders import Vocoder\nclass Tone(Vocoder):\n"
        "    def synthesise_window(self, features):\n"
        "        return np.sin(np.arange(320 * len(features)) * np.pi / 8)\n"
    )
    vocoder = {"type": "class", "model": f"class:{workdir}/tone.py:Tone", "features": LOG_MEL}
    run_recipe(workdir, conf=write_config(workdir / "tone.yaml", QUICK | {"vocoder": vocoder}), stop_stage=3)
    model = workdir / "exp/tone/lle/amy/model"
    with pytest.raises(elvc.ElvcError, match="--pretrained"):
        elvc.Converter.load(model)
    converter = elvc.Converter.load(model, pretrained=[workdir / "tone.py", ROOT / "local/log_mel.py"])
    assert np.abs(np.fft.rfft(converter.convert(make_vowel(), 16000))).argmax() == 1000


def test_external_audio_file_is_never_assigned_to_two_speakers(tmp_path):
    for seed, speaker in enumerate(["amy", "bob"]):
        make_vowel_corpus(tmp_path / "corpus" / speaker, ["s1"], seed)
    (tmp_path / "corpus/pairs.tsv").write_text("amy\t316\ts1\ts1\nbob\t316\ts1\ts1\n")
    corpus = CorpusReader(tmp_path / "corpus", compute_file_digest).read()
    inputs, directory = ExternalInputs(corpus, tmp_path), tmp_path / "external"
    write_wav(tmp_path / "external/s1.wav", make_vowel())
    speaker_path = write_wav(tmp_path / "external/bob/s1.wav", make_vowel())
    assert inputs.find_audio_file(directory, corpus.pairs[1]) == speaker_path
    with pytest.raises(elvc.ElvcError, match=r"amy/316\.wav is missing"):
        inputs.find_audio_file(directory, corpus.pairs[0])
