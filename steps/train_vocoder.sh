#!/usr/bin/env bash
# Train or fine-tune HiFi-GAN on natural speech. Run it again to resume, or with more steps to continue.
set -euo pipefail
caller_dir=$PWD
cd "$(dirname "$0")/.."

data=                      # Kaldi data directory, or directory of audio
out=                       # directory for generator.pt, the training state and the features
conf=conf/hifigan.yaml     # YAML with the feature and the training settings
ngpu=1                     # 0 trains on the CPU, which suits only small tests
threads=1                  # CPU threads of the job

. utils/parse_options.sh data out conf ngpu threads -- "$@"
[ -n "$data" ] && [ -n "$out" ] && [ ${#positional[@]} = 0 ] ||
    _exit_with_usage_error "expected --data DIR and --out DIR, and no positional argument"
[[ $ngpu = [01] ]] || _exit_with_usage_error "--ngpu must be 0 or 1, got '$ngpu'"
[[ $data = /* ]] || data=$caller_dir/$data
[[ $out = /* ]] || out=$caller_dir/$out
[[ $conf = /* || ! -e $caller_dir/$conf ]] || conf=$caller_dir/$conf

PATH=$(utils/setup.sh "$ngpu"):$PATH
. ./path.sh
. ./cmd.sh
job_options=(--cmd "$train_cmd")
[ "$ngpu" = 0 ] || job_options=(--cmd "$cuda_cmd --gpu 1" --device cuda)
exec steps/train_vocoder.py "${job_options[@]}" --threads "$threads" --conf "$conf" --data "$data" "$out"
