"""Test how the tables flag figures that need a warning."""

from helpers import ROOT

from elvc.io.tables import format_tsv
from elvc.metrics.cer import count_character_errors
from elvc.recipe.config import Config
from elvc.recipe.config_loader import load_settings
from elvc.report.results import build_difference_rows, build_display_rows, build_interval_rows, build_results_rows


def build_results():
    """Build CER rows: `good` has no errors except one repetition loop in six sentences; `poor` has a CER of 50%."""
    hypotheses = {"good": ["abcd"] * 5 + ["abcd" * 20], "poor": ["abxx"] * 6}
    return {
        (system, "amy"): [
            count_character_errors("abcd", text, "en") | {"id": str(index)} for index, text in enumerate(texts)
        ]
        for system, texts in hypotheses.items()
    }


def test_tables_flag_a_repetition_loop_and_give_the_capped_rate():
    results = build_results()
    assert [row[-1] for row in build_display_rows(results, [])[1:]] == ["316.7; loop, capped 16.7", "50.0"]
    assert "; loop, capped 16.7 (0.0 to 50.0)" in build_interval_rows(results)[1][-1]
    differences = format_tsv(build_difference_rows(results, "good"))
    assert "\t-266.7 (" in differences and "; loop, capped +33.3 (" in differences
    header, good_row, _ = build_results_rows(results, [], "elvc")
    assert round(good_row[header.index("capped_cer_pct")], 1) == 16.7


def test_results_table_has_no_capped_column_without_a_loop():
    assert "capped_cer_pct" not in build_results_rows({("poor", "amy"): build_results()["poor", "amy"]}, [], "elvc")[0]


def test_paper_f0_el_row_is_denoised():
    config = load_settings(ROOT / "conf/paper_f0.yaml", Config)
    [system] = (name for name, row in config.report.f0_paper.items() if row == "EL")
    assert config.systems[system].denoise
