import pytest
from helpers import ROOT, write_config

from elvc import ElvcError
from elvc.recipe.config import Config, select_for_language
from elvc.recipe.config_loader import load_settings
from elvc.text.languages import get_default_asr_model
from elvc.vocoder_training.data import TrainingSettings


@pytest.fixture(autouse=True)
def _recipe_working_directory(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.mark.parametrize("path", sorted((ROOT / "conf").glob("*.yaml")), ids=lambda path: path.name)
def test_shipped_configs_load_with_a_bom_and_crlf(tmp_path, path):
    schema = TrainingSettings if path.stem == "hifigan" else Config
    (tmp_path / "saved.yaml").write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert load_settings(tmp_path / "saved.yaml", schema) == load_settings(path, schema)


def test_paper_lle_systems_share_one_weight_and_target_feature():
    config = load_settings(ROOT / "conf/paper_lle.yaml", Config)
    specs = list(filter(None, map(config.get_spec, config.systems)))
    assert len({spec.match for spec in specs}) == 6
    wavlm6 = config.features["wavlm6"]
    assert {(spec.weight, spec.vocoder.features, spec.k) for spec in specs} == {(wavlm6, wavlm6, 512)}


def test_default_config_selects_the_same_asr_models_as_elvc_score():
    asr_models = load_settings(ROOT / "conf/default.yaml", Config).recogniser
    assert all(select_for_language(asr_models, lang) == get_default_asr_model(lang) for lang in ("en", "zh"))


def test_include_merges_replaces_and_removes_keys(tmp_path):
    systems = {"lle": {"reg": "1e-2"}, "nl": None, "baseline": {"type": "knn", "match": "content"}}
    overrides = {"include": "default.yaml", "features": {"content": {"layer": 8}}, "systems": systems}
    config = load_settings(write_config(tmp_path / "default.yaml", overrides), Config)
    lle = config.get_spec("lle")
    assert (lle.reg, lle.k, lle.match.layer, lle.match.model) == (0.01, 512, 8, "openai/whisper-small")
    assert "nl" not in config.systems and config.get_spec("baseline").k == 8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("include: default.yaml\nsystems: {lle: {kk: 3}}", r"systems\.lle\.kk: unknown key"),
        ("include: default.yaml\nsystems: {lle: {k: 0}}", r"systems\.lle\.k"),
        ("include: default.yaml\nsystems: {lle: {k: yes}}", r"systems\.lle\.k"),
        ("include: default.yaml\nsystems: {lle: {match: typo}}", "typo` names no feature"),
        ("include: default.yaml\nvocoder: {type: hifigan}", "need a `model`"),
        ("systems: {../x: {type: el}}", r"systems\.\.\./x"),
        ("systems:\n  a: {type: el}\n  a: {type: nl}", "a occurs twice"),
        ("systems:\n\ta: {type: el}", "not tabs"),
        ("include: mine.yaml", "includes itself"),
        ("include: gone.yaml", "gone.yaml"),
        ("", "key: value"),
        ("note: !!python/object/apply:print [x]", "not valid YAML"),
    ],
)
def test_config_error_names_the_file_and_the_key(tmp_path, text, message):
    path = tmp_path / "mine.yaml"
    path.write_text(text)
    with pytest.raises(ElvcError, match=rf"(?s)mine\.yaml.*{message}"):
        load_settings(path, Config)


def test_include_accepts_both_paper_configs_together(tmp_path):
    config = load_settings(write_config(tmp_path / "c.yaml", {"include": ["paper_f0.yaml", "paper_lle.yaml"]}), Config)
    assert config.get_spec("lppp").spectrum.mixtures == 64 and config.get_spec("lle").vocoder.type == "hifigan"


def test_lle_config_accepts_features_from_different_encoders(tmp_path):
    overrides = {"include": "default.yaml", "features": {"content": {"model": "openai/whisper-tiny"}}}
    config = load_settings(write_config(tmp_path / "c.yaml", overrides), Config)
    assert config.get_spec("lle").pretrained == ["openai/whisper-small", "openai/whisper-tiny"]
