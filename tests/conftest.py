import os
import sys

import pytest
from helpers import ROOT
from huggingface_hub import constants
from hypothesis import settings

from elvc import pretrained
from elvc.compute.module_stubs import substitute_pkg_resources
from elvc.dsp import audio
from elvc.dsp.simulate import Electrolarynx
from elvc.io.text import read_table

with substitute_pkg_resources():  # the reference implementations that several tests import
    import pysptk  # noqa: F401
    import pyworld  # noqa: F401

sys.path.append(str(ROOT / "local"))
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Run the files that have slow tests first, so that the parallel workers finish together."""
    slow_paths = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow_paths)


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    """Keep the tests out of the user's cache, except for the hub's models."""
    os.environ["HF_HOME"] = constants.HF_HOME
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def spoken(tmp_path_factory):
    """Synthesise an NL corpus of eight sentences with a Piper voice."""
    from piper_voice import DEFAULT_VOICE, synthesise_sentences

    directory = tmp_path_factory.mktemp("spoken")
    sentences = dict(list(read_table(ROOT / "local/demo_sentences.txt").items())[:8])
    synthesise_sentences(sentences, DEFAULT_VOICE, directory / "nl")
    (directory / "text").write_text("".join(f"{key} {text}\n" for key, text in sentences.items()))
    return directory


@pytest.fixture(scope="session")
def speech(spoken):
    """Return the waveform of "Please leave the kitchen window open tonight."."""
    return audio.read_waveform(spoken / "nl/d01.wav")


@pytest.fixture(scope="session")
def corpus(spoken, tmp_path_factory):
    """Build a corpus of one speaker, `amy`, with simulated EL speech: six training pairs and two test pairs."""
    from simulate_el import simulate_corpus

    directory = tmp_path_factory.mktemp("corpus") / "amy"
    simulate_corpus(spoken, directory, Electrolarynx())
    return directory


@pytest.fixture(scope="session")
def whisper_tiny():
    return pretrained.locate_model("openai/whisper-tiny", download=True)


@pytest.fixture(scope="session")
def wav2vec2_base():
    return pretrained.locate_model("facebook/wav2vec2-base-960h", download=True)
