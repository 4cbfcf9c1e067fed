"""`elvc convert`: a file, or a directory of them, through a model."""

from pathlib import Path

from tqdm import tqdm

from elvc.converter import Converter
from elvc.dsp import audio
from elvc.dsp.audio_search import list_recordings
from elvc.errors import ElvcError, raise_errors
from elvc.grid import RATE_HZ
from elvc.io.ownership import check_replaceable, write_owned

_OUTPUT_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3")


def main(model: Path, source: Path, destination: Path, device: str, pretrained: list[Path], overwrite: bool) -> None:
    problems: list[str] = []
    jobs = _plan_directory(source, destination, problems) if source.is_dir() else _plan_file(source, destination)
    file_count = len(jobs) + len(problems)
    inputs = {path.resolve() for path in [source, *jobs]}
    if any(output.resolve() in inputs for output in [destination, *jobs.values()]):
        raise ElvcError(f"{destination} is where the recordings are; write the output somewhere else")
    if not overwrite:
        check_replaceable(jobs.values(), "name another OUT, or give --overwrite")

    converter = None
    for path, output in tqdm(jobs.items(), unit="file", disable=None if len(jobs) > 1 else True):
        try:
            waveform = audio.read_waveform(path, allow_silence=True)
        except ElvcError as error:
            problems.append(str(error))
            continue
        converter = converter or Converter.load(model, device, pretrained)  # bad input is rejected without the wait
        converted = converter.convert(waveform, RATE_HZ)
        with write_owned(output) as temporary:
            audio.write_waveform(temporary, converted)
    raise_errors(f"{len(problems)} of {file_count} files were not converted:", problems)


def _plan_directory(source: Path, destination: Path, problems: list[str]) -> dict[Path, Path]:
    """Return each input's output. Subdirectories are mirrored, except `destination` itself."""
    if destination.is_file():
        raise ElvcError(f"{destination} is a file; give a directory for the output of a directory")
    is_nested = source.resolve() in destination.resolve().parents
    inputs: dict[Path, Path] = {}
    clashes = []
    for path in list_recordings(source, problems):
        if is_nested and destination.resolve() in path.parent.resolve().joinpath(path.name).parents:
            continue
        output = destination / path.relative_to(source).with_suffix(".wav")
        if inputs.setdefault(output, path) != path:
            clashes.append(f"{inputs[output]} and {path.name} share an id; keep one")
    raise_errors(f"{source} is ambiguous:", clashes)
    if not inputs and not problems:
        raise ElvcError(f"{source} holds no audio files; give the directory that has them")
    return {path: output for output, path in inputs.items()}


def _plan_file(source: Path, destination: Path) -> dict[Path, Path]:
    if not source.exists():
        raise ElvcError(f"{source} does not exist; give an audio file or a directory of them")
    if destination.is_dir() or not destination.suffix:
        return {source: destination / f"{source.stem}.wav"}
    if destination.suffix.lower() not in _OUTPUT_SUFFIXES:
        raise ElvcError(f"{destination}: end the name in one of {', '.join(_OUTPUT_SUFFIXES)}")
    return {source: destination}
