"""The `elvc` program."""

import argparse
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from elvc import __version__
from elvc.errors import exit_on_error
from elvc.metrics.definitions import PRESET_DEFINITIONS


def main(argv: Sequence[str] | None = None) -> None:
    options = vars(_build_parser().parse_args(argv))
    with exit_on_error():
        import_module(f"elvc.cli.{options.pop('command').replace('-', '_')}").main(**options)


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="elvc", description="Electrolaryngeal to natural speech conversion.")
    parser.add_argument("--version", action="version", version=f"elvc {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    init = commands.add_parser("init", help="create a recipe directory to run ./run.sh in")
    init.add_argument("directory", type=Path, metavar="DIR")

    convert = commands.add_parser("convert", help="convert a file, or a directory of them")
    convert.add_argument("--model", type=Path, required=True, help="such as exp/default/best/<speaker>/model")
    convert.add_argument(
        "--pretrained",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="local weights, or the file of an encoder or vocoder class, that the model was built with",
    )
    convert.add_argument("source", type=Path, metavar="IN")
    convert.add_argument("destination", type=Path, metavar="OUT")

    score = commands.add_parser("score", help="score any system's audio against natural speech")
    score.add_argument("--ref", type=Path, required=True, help="directory of natural speech")
    score.add_argument("--hyp", type=Path, required=True, help="directory to score; files pair up by name")
    score.add_argument("--text", type=Path, help="lines of `<id> <transcript>`, for CER")
    score.add_argument("--lang", help="language of the transcripts, such as en or zh")
    score.add_argument("--recogniser", help="hub id or directory of a Whisper or CTC model (default: by language)")
    score.add_argument(
        "--preset", default="elvc", choices=list(PRESET_DEFINITIONS), help="whose MCD and F0 definition to use"
    )
    score.add_argument(
        "--speechbertscore", metavar="MODEL", help="add it, from this encoder (the paper's: microsoft/wavlm-large)"
    )
    score.add_argument(
        "--layer", type=int, choices=range(1, 49), metavar="N", default=14, help="that encoder's layer (default: 14)"
    )
    score.add_argument("--details", type=Path, help="write per-utterance scores and raw transcripts to this TSV")

    for command in (convert, score):
        command.add_argument("--device", default="cpu", help="cpu (the default), cuda or cuda:N")
    _add_listening_commands(commands)
    for name in ("convert", "score", "listening-results"):
        commands.choices[name].add_argument(
            "--overwrite", action="store_true", help="also replace files that elvc did not write"
        )
    return parser


def _add_listening_commands(commands: argparse._SubParsersAction) -> None:
    test = commands.add_parser("listening-test", help="make blind pages for listeners from an experiment")
    test.add_argument("--exp", dest="exp_dir", type=Path, required=True, help="such as exp/default")
    test.add_argument(
        "--type",
        dest="kind",
        required=True,
        choices=["ab", "mos", "transcribe"],
        help="A/B/same for intelligibility, three opinion scores, or typing what is heard",
    )
    test.add_argument("--systems", required=True, help='as in "lle best"')
    test.add_argument("--listeners", type=int, default=20, help="how many pages to make (default: 20)")
    test.add_argument("--trials", type=int, required=True, help="for each listener; at most one a test sentence")
    test.add_argument("--page-lang", default="en", choices=["en", "zh"], help="of the instructions (default: en)")
    test.add_argument("--seed", type=int, default=0, help="picks who hears what (default: 0)")
    test.add_argument("directory", type=Path, metavar="DIR", help="a new directory")

    results = commands.add_parser("listening-results", help="turn listeners' answer files into tables and a plot")
    results.add_argument("directory", type=Path, metavar="DIR", help="the test's directory")
    results.add_argument(
        "answers", type=Path, nargs="+", metavar="ANSWERS", help="answer files, or directories of them"
    )
