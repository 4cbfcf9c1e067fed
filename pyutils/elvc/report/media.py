"""The audio and pictures that the report shows: the path and the inputs of each."""

from collections.abc import Iterator
from typing import NamedTuple

from elvc.corpus.schema import Pair, Side
from elvc.recipe.artifact import Artifact
from elvc.recipe.experiment import Experiment
from elvc.report.f0_paper import list_converted_systems
from elvc.report.lle_paper import group_speakers
from elvc.report.results import Results


class AudioSample(NamedTuple):
    """One rendition of a sentence."""

    name: str
    system: str | None  # whose scores it has
    audio: Artifact
    picture: Artifact


class PaperFigure(NamedTuple):
    title: str
    output: Artifact  # its inputs are the panels' audio
    panels: list[str]  # their titles
    columns: int


def list_audio_samples(exp: Experiment, results: Results, pair: Pair) -> list[AudioSample]:
    """List the EL speech, then each system that has current scores, then NL speech."""
    systems = [name for name in exp.config.systems if (name, pair.speaker) in results]
    systems = [name for name in systems if pair.nl or not exp.plans[name].needs_nl]

    def build_recording_sample(side: Side) -> AudioSample:
        plain = (name for name in systems if exp.plans[name].get_waveform(pair).inputs == (exp.get_audio(pair, side),))
        path = exp.run.exp_dir / "report" / pair.speaker / side / f"{pair.name}.wav"
        playable = Artifact(path, 8, "playable", None, (exp.get_audio(pair, side),))
        picture = Artifact(path.with_suffix(".png"), 8, "picture", None, playable.inputs)
        return AudioSample(side.upper(), next(plain, None), playable, picture)

    def build_system_sample(system: str) -> AudioSample:
        path = exp.plans[system].get_directory(pair.speaker) / "pictures" / f"{pair.name}.png"
        speech = exp.plans[system].get_waveform(pair)
        return AudioSample(system, system, speech, Artifact(path, 8, "picture", None, (speech,)))

    recordings = [build_recording_sample("el"), *([build_recording_sample("nl")] if pair.nl else [])]
    return [
        recordings[0],
        *(build_system_sample(name) for name in systems if name not in {sample.system for sample in recordings}),
        *recordings[1:],
    ]


def list_paper_figures(exp: Experiment, results: Results) -> Iterator[PaperFigure]:
    """Yield Figure 2 of each paper that has a converted system in these results."""
    scored = {system for system, _ in results}
    if scored & set(exp.config.report.lle_paper) - {"el", "nl"}:
        groups = group_speakers(exp, results) or {"": exp.corpus.speakers}
        first_pairs = {pair.speaker: pair for pair in reversed(exp.test_pairs)}
        shown = {f"{group} {names[0]}".strip(): first_pairs[names[0]] for group, names in groups.items() if names}
        panels = {_format_panel_title(exp, title, pair): exp.get_audio(pair, "el") for title, pair in shown.items()}
        yield _build_figure(exp, "lle", "EL speech of each group of speakers", panels, len(panels))
    systems = [name for name in list_converted_systems(exp) if name in scored]
    pairs = [pair for pair in exp.test_pairs if pair.nl and systems and (systems[0], pair.speaker) in results]
    for pair in pairs[:1]:
        panels = {
            _format_panel_title(exp, "EL", pair): exp.get_audio(pair, "el"),
            "EL, buzz removed": exp.get_audio(pair, "el_denoised"),
        }
        panels |= {
            f"Converted by {systems[0]}": exp.plans[systems[0]].get_waveform(pair),
            "Natural": exp.get_audio(pair, "nl"),
        }
        current = {title: audio for title, audio in panels.items() if audio.is_up_to_date()}
        yield _build_figure(
            exp, "f0", f"{pair.speaker}/{pair.name} at each step", current, 3 if len(current) == 3 else 2
        )


def _format_panel_title(exp: Experiment, title: str, pair: Pair) -> str:
    return f"{title} (simulated)" if pair.speaker in exp.corpus.simulated else title


def _build_figure(exp: Experiment, paper: str, caption: str, panels: dict[str, Artifact], columns: int) -> PaperFigure:
    path = exp.run.exp_dir / "figures" / f"{paper}_figure_2.png"
    output = Artifact(path, 8, "figure", list(panels), tuple(panels.values()))
    return PaperFigure(f"As Figure 2 of the {paper.upper()} paper: {caption}.", output, list(panels), columns)
