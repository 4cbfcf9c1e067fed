#!/usr/bin/env python3
"""Train Kaldi's monophone and triphone models on the data of a finished `lppp` run, and compare phone errors.

Both toolkits have the same audio, pronunciations, sizes and kind of bigram. Kaldi's bigram weight is
tuned on the test sentences, which favours it; elvc's is fixed. Kaldi's programs must be on PATH.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from elvc.dsp import audio
from elvc.io import files
from elvc.io.tables import format_markdown
from elvc.recipe.experiment import Experiment
from elvc.recipe.lang_directory import look_up_transcripts, read_phones
from elvc.recipe.plans.gmm_artifacts import GmmArtifacts
from elvc.systems.gmm.acoustic_model.decoding import count_errors
from elvc.systems.gmm.acoustic_model.graphs import estimate_bigram

PREPARE_SCRIPT = """
prepare="utils/prepare_lang.sh --position-dependent-phones false --num-sil-states 3"
$prepare dict_words unk tmp_words lang
$prepare dict_phones unk tmp_phones lang_test
fstcompile --isymbols=lang_test/words.txt --osymbols=lang_test/words.txt bigram.txt | fstarcsort >lang_test/G.fst
for part in train test; do
    utils/utt2spk_to_spk2utt.pl $part/utt2spk >$part/spk2utt
    compute-mfcc-feats --dither=0 --use-energy=false scp:$part/wav.scp ark,scp:$PWD/$part/feats.ark,$part/feats.scp
    steps/compute_cmvn_stats.sh $part
done
"""
TRAIN_SCRIPT = """
steps/train_mono.sh --nj {nj} --cmd utils/run.pl --totgauss {mono_gaussians} train lang mono
steps/align_si.sh --nj {nj} --cmd utils/run.pl --boost-silence 1.25 train lang mono mono_ali
steps/train_deltas.sh --cmd utils/run.pl {leaves} {tri_gaussians} train lang mono_ali tri
"""
_DECODE_SCRIPT = """
for model in mono tri; do
    utils/mkgraph.sh lang_test $model $model/graph
    for weight in {weights}; do
        apply-cmvn --utt2spk=ark:test/utt2spk scp:test/cmvn.scp scp:test/feats.scp ark:- | add-deltas ark:- ark:- |
            gmm-decode-faster --acoustic-scale=$(awk "BEGIN {{ print 1 / $weight }}") $model/final.mdl \
                $model/graph/HCLG.fst ark:- ark,t:- | utils/int2sym.pl -f 2- lang_test/words.txt >$model/hyp.$weight
    done
done
"""
BIGRAM_WEIGHTS = (3, 5, 7, 10)


def write_inputs(exp: Experiment, artifacts: GmmArtifacts, directory: Path, kaldi_s5: Path, nj: int = 1) -> None:
    """Write Kaldi's inputs to `directory`. Each word is named by its phones, so both toolkits pronounce it alike."""

    def write_lines(name: str, lines: list[str]) -> None:
        files.write_text(directory / name, "".join(f"{line}\n" for line in lines))

    phones = read_phones(artifacts.lang.path)
    transcripts = look_up_transcripts(exp, artifacts.split.train + artifacts.split.test)
    for part, pairs in {"train": artifacts.split.train, "test": artifacts.split.test}.items():
        pairs_by_key = {pair.key: pair for pair in sorted(pairs, key=lambda pair: pair.key) if pair.text}
        for key, pair in pairs_by_key.items():
            waveform = audio.read_waveform(artifacts.get_mfcc(pair).inputs[0].path)
            audio.write_waveform(directory / part / f"{key}.wav", audio.normalise_for_playback(waveform))
        write_lines(f"{part}/wav.scp", [f"{key} {part}/{key}.wav" for key in pairs_by_key])
        # Kaldi requires at least one speaker for each job.
        speaker_lines = [f"{key} part{index * nj // len(pairs_by_key)}" for index, key in enumerate(pairs_by_key)]
        write_lines(f"{part}/utt2spk", speaker_lines)
        write_lines(
            f"{part}/text",
            [" ".join([key, *("_".join(word.phones) for word in transcripts[key])]) for key in pairs_by_key],
        )
    words = {"_".join(word.phones) for pair in artifacts.transcribed_pairs for word in transcripts[pair.key]} | {"unk"}
    for name, vocabulary in {"dict_words": sorted(words), "dict_phones": phones[1:]}.items():
        write_lines(f"{name}/lexicon.txt", [f"{word} {word.replace('_', ' ')}" for word in vocabulary])
        write_lines(f"{name}/nonsilence_phones.txt", phones[1:])
        for kind in ("silence_phones", "optional_silence"):
            write_lines(f"{name}/{kind}.txt", phones[:1])
    sequences = [
        np.array([phones.index(phone) - 1 for word in transcripts[pair.key] for phone in word.phones])
        for pair in artifacts.transcribed_pairs
    ]
    costs = -np.log(estimate_bigram(sequences, len(phones) - 1))
    arcs = [
        f"{source} {target} {phones[target]} {phones[target]} {costs[source, target]}"
        if target
        else f"{source} {costs[source, target]}"
        for source, target in np.ndindex(costs.shape)
    ]
    write_lines("bigram.txt", arcs)
    write_lines("path.sh", ["export LC_ALL=C PATH=$PWD/utils:$PATH"])
    for scripts in ("steps", "utils"):
        (directory / scripts).symlink_to(kaldi_s5.resolve() / scripts)


def run_kaldi(script: str, artifacts: GmmArtifacts, directory: Path, nj: int = 1) -> None:
    sizes = {size: artifacts.resolve_size(size) for size in ("mono_gaussians", "leaves", "tri_gaussians")}
    script = script.format(weights=" ".join(map(str, BIGRAM_WEIGHTS)), nj=nj, **sizes)
    process = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=directory, capture_output=True, text=True)
    if process.returncode:
        raise SystemExit(process.stdout[-2000:] + process.stderr[-2000:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exp_dir", type=Path)
    parser.add_argument("kaldi_s5", type=Path, help="egs/wsj/s5 of a Kaldi checkout")
    args = parser.parse_args()
    exp = Experiment(args.exp_dir)
    artifacts = exp.list_acoustic_models()[0]
    references = {
        key: [phone for word in words for phone in word.phones]
        for key, words in look_up_transcripts(exp, artifacts.split.test).items()
    }
    rows: list[list[object]] = [["Phone errors (%)", "elvc", "Kaldi"]]
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        write_inputs(exp, artifacts, directory, args.kaldi_s5)
        run_kaldi(PREPARE_SCRIPT + TRAIN_SCRIPT + _DECODE_SCRIPT, artifacts, directory)
        for model in ("mono", "tri"):
            counts = [json.loads((artifacts.get_decoding(model).path / "errors.json").read_bytes())]
            for weight in BIGRAM_WEIGHTS:
                lines = map(str.split, (directory / model / f"hyp.{weight}").read_text().splitlines())
                hypotheses = {key: phones for key, *phones in lines}
                counts.append(count_errors([*references.values()], [hypotheses.get(key, []) for key in references]))
            elvc_pct, *kaldi_pcts = (100 * count["errors"] / count["phones"] for count in counts)
            rows.append([model, f"{elvc_pct:.1f}", f"{min(kaldi_pcts):.1f}"])
    print(format_markdown(rows))


if __name__ == "__main__":
    main()
