"""Test the report and the listening tests in headless Chromium, with scripted listeners."""

import json
import os
import re
import shutil
import zipfile

import numpy as np
import pytest
import soundfile
from helpers import QUICK, make_vowel_corpus, read_tsv, write_config
from in_process import run_elvc, run_recipe
from playwright.sync_api import expect, sync_playwright

from elvc.report.page import mark_errors

pytestmark = pytest.mark.slow

HTML_INJECTION = '<img src=x onerror="window.hacked=1"></template><b>bold</b> & more'
TRANSCRIPTS = {"s4 #1": "abcd", "s5": "efgh", "s6": "ijkl", "s7": "mnop"}


@pytest.fixture(scope="module")
def exp(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pages")
    for seed, speaker in enumerate(["amy", "bo"]):
        make_vowel_corpus(directory / "corpus" / speaker, ["s1", "s2", "s3", *TRANSCRIPTS], seed)
    (directory / "corpus/text").write_text("".join(f"{key} {text}\n" for key, text in TRANSCRIPTS.items()))
    (directory / "corpus/test.list").write_text("\n".join(TRANSCRIPTS))
    systems = QUICK["systems"] | {"secret": {"type": "knn", "match": "mel"}}
    report = {"groups": {"Easy": ["amy"], "Difficult": ["bo"]}, "lle_paper": {"lle": "Baseline"}}
    conf = write_config(directory / "quick.yaml", QUICK | {"systems": systems, "report": report})
    run_recipe(
        directory / "my work", corpus=directory / "corpus", conf=conf, lang="en", export=directory / "results.zip"
    )
    return directory / "my work/exp/quick"


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("needs Chromium, on PATH or in $CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    errors = []

    def record_network_request(request):
        if not request.url.startswith(("file:", "data:", "blob:")):
            errors.append(request.url)

    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", record_network_request)
        yield page
    assert not errors


def play_audio(player):
    """Play `player` to its end, and return the final playback position in seconds."""
    script = """player => new Promise((resolve, reject) => {
        player.onended = () => resolve(player.currentTime);
        player.playbackRate = 4;
        player.play().catch(reject);
    })"""
    return player.evaluate(script)


def test_report_plays_and_shows_every_audio_sample(exp, page):
    page.goto((exp.parent / "report.html").as_uri())
    samples = page.locator("#s1 .take")
    expect(samples.locator("b")).to_have_text(["EL", "lle", "secret", "NL"])
    assert [play_audio(player) for player in samples.locator("audio").all()] == pytest.approx(
        [0.5, 0.5, 0.5, 0.4], abs=0.02
    )
    assert [image.evaluate("i => i.naturalWidth") for image in samples.locator("img").all()] == [51, 51, 51, 41]
    expect(page.locator("audio")).to_have_count(4)
    page.locator("a[href='#s8']").first.click()
    expect(page.locator("#s8 audio")).to_have_count(4)
    assert page.locator("#alignments ~ .chart").count() >= 2 and (exp / "figures/lle_figure_2.png").is_file()


def test_report_escapes_html_in_a_transcript(page, tmp_path):
    corpus = make_vowel_corpus(tmp_path / "<i>amy")
    (corpus / "text").write_text(f"s4 {HTML_INJECTION}\n")
    run_recipe(tmp_path, corpus=corpus, conf=write_config(tmp_path / "quick.yaml", QUICK | {"note": HTML_INJECTION}))
    page.goto((tmp_path / "exp/quick/report.html").as_uri())
    expect(page.locator("#s1 summary")).to_have_text(f"s4 {HTML_INJECTION}")
    expect(page.locator("td", has_text="<i>amy").first).to_be_visible()
    assert page.evaluate("window.hacked") is None and play_audio(page.locator("audio").nth(1)) > 0.4


def test_mark_errors_marks_insertions_and_deletions():
    marked = mark_errors("The 2 rats, ran home.", "THE TWO CATS RAN", "en")
    assert list(marked) == [("", "the two"), ("del", "rats"), ("ins", "cats"), ("", "ran"), ("del", "home")]
    assert list(mark_errors("那邊很好", "那里很好", "zh")) == [("", "那"), ("del", "边"), ("ins", "里"), ("", "很好")]


def test_export_contains_no_audio_and_overwrites_no_other_file(exp):
    directory = exp.parents[2]
    with zipfile.ZipFile(directory / "results.zip") as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {"tsv", "md", "tex", "html"}
        assert archive.read("results.tsv") == (exp / "results.tsv").read_bytes()
        assert not any(str(directory).encode() in archive.read(name) for name in archive.namelist())
        assert not re.search(rb'<audio|<img(?! src="data:image/svg)', archive.read("report.html"))
    zipfile.ZipFile(directory / "mine.zip", "w").close()
    assert "not an earlier export" in run_recipe(exp.parents[1], stage=8, export=directory / "mine.zip", ok=False)


def run_listening_test(exp, page, directory, kind, answer_trial, lang="en"):
    """Answer four trials for each of three listeners, with a reload halfway. Return the score and comparison rows."""
    options = "--type", kind, "--systems", "secret lle", "--listeners", 3, "--trials", 4, "--page-lang", lang
    run_elvc("listening-test", "--exp", exp, *options, directory)
    for path in (path for path in (directory / "site").rglob("*") if path.is_file()):
        assert not re.search(rb"secret|\blle\b|amy|abcd", path.name.encode() + path.read_bytes())
    for listener_index, (listener, trials) in enumerate(
        json.loads((directory / "key.json").read_bytes())["trials"].items()
    ):
        page.goto((directory / f"site/listener-{listener}.html").as_uri())
        page.click("#start")
        for trial_index, trial in enumerate(trials):
            if trial_index == 2:
                page.reload()
            expect(page.locator("#place")).to_have_text(f"{trial_index + 1} / 4")
            expect(page.locator("#next")).to_be_disabled()
            for player in page.locator("audio:visible").all():
                play_audio(player)
            answer_trial(listener_index, trial_index, trial)
            page.click("#next")
        with page.expect_download() as download:
            page.click("#done .save")
        download.value.save_as(directory / "answers" / download.value.suggested_filename)
    run_elvc("listening-results", directory, directory / "answers")
    assert (directory / "results/scores.png").is_file()
    return [read_tsv(directory / f"results/{name}.tsv") for name in ("scores", "comparisons")]


def test_ab_test_reports_preferences(exp, page, tmp_path):
    def answer_trial(listener_index, trial_index, trial):  # lle is chosen 2, 3 and 4 times of 4
        choice = "AB"[trial["systems"].index("lle")] if trial_index < listener_index + 2 else "same"
        page.check(f"[value={choice}]")

    scores, comparisons = run_listening_test(exp, page, tmp_path, "ab", answer_trial)
    assert [row["Group"] for row in scores] == ["Difficult", "Easy", "all"]
    # 50, 75 and 100 have a standard deviation of 25, and t(2) = 4.303, so the interval is 75 -+ 62.1.
    assert [scores[2][name] for name in ("lle", "secret", "(same)")] == [
        "75.0 (12.9 to 100.0)",
        "0.0 (0.0 to 0.0)",
        "25.0 (0.0 to 87.1)",
    ]
    assert (comparisons[2]["Difference"], comparisons[2]["p"]) == ("-75.0 (-137.1 to -12.9)", "0.75")  # 3 tests x 2/8
    levels = [np.std(soundfile.read(path)[0]) for path in (tmp_path / "site/audio").iterdir()]
    assert 20 * np.log10(max(levels) / min(levels)) < 0.5


def test_mos_test_reports_opinion_scores_in_mandarin(exp, page, tmp_path):
    def answer_trial(listener_index, _, trial):
        expect(page.locator("#later")).to_be_hidden()
        naturalness = 3 + listener_index if trial["systems"] == ["lle"] else 2
        page.check(f"[name=naturalness][value='{naturalness}']")
        page.check("[name=intelligibility][value='4']")
        play_audio(page.locator("#later audio"))
        assert page.locator("fieldset").first.evaluate("f => f.inert")
        page.check("[name=similarity][value='1']")

    scores, comparisons = run_listening_test(exp, page, tmp_path, "mos", answer_trial, "zh")
    assert page.title() == "听力测试"
    assert [row["lle"] for row in scores] == ["4.00 (1.52 to 5.00)", "4.00 (4.00 to 4.00)", "1.00 (1.00 to 1.00)"]
    assert [(row["Difference"], row["p"]) for row in comparisons[:2]] == [
        ("-2.00 (-4.48 to +0.48)", "0.75"),
        ("+0.00 (+0.00 to +0.00)", "1"),
    ]


def test_transcription_test_reports_error_rates(exp, page, tmp_path):
    def answer_trial(listener_index, _, trial):
        # The listeners omit 0, 1 and 2 of lle's four letters, and all letters of the other system.
        partial_transcript = trial["item"]["text"][listener_index:].upper()
        page.fill("textarea", f"{partial_transcript}!" if trial["systems"] == ["lle"] else "")

    scores, _ = run_listening_test(exp, page, tmp_path, "transcribe", answer_trial)
    assert (scores[-1]["lle"], scores[-1]["secret"]) == ("25.0 (0.0 to 87.1)", "100.0 (100.0 to 100.0)")
    options = "--exp", exp, "--type", "ab", "--systems", "el lle", "--trials", 1
    assert "new directory" in run_elvc("listening-test", *options, tmp_path, ok=False)
