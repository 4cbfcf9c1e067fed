#!/usr/bin/env python3
"""Time each step against its peer, on the real speech of a finished run, and print the table of docs/speed.md.

The peers are in benchmarks/requirements.txt. Keep the machine otherwise idle.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from comparisons import encoders, exemplars, mixtures, scoring
from comparisons.timing import BenchmarkInputs, BenchmarkResult

from elvc.compute.threads import get_thread_count
from elvc.io.tables import format_markdown
from elvc.recipe.experiment import Experiment

BENCHMARKS = {
    "lle": exemplars.benchmark_lle,
    "whisper": encoders.benchmark_whisper_features,
    "wavlm": encoders.benchmark_wavlm_features,
    "dtw": exemplars.benchmark_dtw,
    "scoring": scoring.benchmark_scoring,
    "cer": encoders.benchmark_asr,
    "gmm": mixtures.benchmark_gmm_training,
    "hmm": mixtures.benchmark_hmm_training,
    "convert": exemplars.benchmark_conversion,
}


def format_result(result: BenchmarkResult) -> list[str]:
    ratio = result.peer_s / result.elvc_s
    target = f"{result.target_ratio:g}" + (", missed" if ratio < result.target_ratio else "")
    times = f"{result.elvc_s:.3g}", f"{result.peer_s:.3g}"
    return [result.step, result.peer, *times, f"{ratio:.1f}", target, result.agreement]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exp_dir", type=Path, help="a finished run of the default config, with lppp")
    parser.add_argument("more_speech", type=Path, nargs="*", help="directories that bring the corpus to 15 minutes")
    parser.add_argument("--lppp", type=Path, help="another run, for the GMM and the HMMs")
    parser.add_argument("--kaldi-s5", type=Path, help="egs/wsj/s5 of a Kaldi checkout, whose programs are on PATH")
    parser.add_argument("--only", nargs="+", choices=list(BENCHMARKS), default=list(BENCHMARKS))
    args = parser.parse_args()
    sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for its converter to openai-whisper's format
    rows = [["Step", "Peer", "elvc (s)", "Peer (s)", "Ratio", "Target", "Agreement"]]
    with tempfile.TemporaryDirectory() as temporary_directory:
        exp, lppp = Experiment(args.exp_dir), Experiment(args.lppp or args.exp_dir)
        inputs = BenchmarkInputs(exp, args.more_speech, lppp, args.kaldi_s5, Path(temporary_directory))
        for name in args.only:
            for result in BENCHMARKS[name](inputs):
                rows.append(format_result(result))
                print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    print(f"On {get_thread_count()} cores:\n\n{format_markdown(rows)}")


if __name__ == "__main__":
    main()
