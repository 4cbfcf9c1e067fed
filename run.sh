#!/usr/bin/env bash
# Electrolaryngeal (EL) to natural (NL) speech conversion, stage by stage.
set -euo pipefail
caller_dir=$PWD
cd "$(dirname "$0")"

corpus=          # directory with el/ and nl/ (default: the last one used, or else a simulated demo)
lang=            # language of the transcripts, such as en, zh or ja; CER needs it
conf=            # YAML config (default: the last one used, or else conf/default.yaml)
systems=         # which of the config's systems to run, as in "lle baseline" (default: all but by_request)
workdir=         # holds data/, dump/ and exp/ (default: the recipe directory)
tag=             # outputs go to exp/<tag>/ (default: the config's file name)
stage=0          # first stage to run
stop_stage=8     # last stage to run
nj=              # parallel CPU jobs (default: one per core, up to 8)
ngpu=0           # parallel GPU jobs; 0 keeps everything on the CPU
export=          # stage 8 also writes the results to this .zip, with no audio and no models

. utils/parse_options.sh corpus lang conf systems workdir tag stage stop_stage nj ngpu export -- "$@"
. utils/start_run.sh  # the environment, cmd.sh, and the job options cpu, gpu and decode

if stage 0 "check the corpus, write data directories, fetch models"; then
    local/make_demo.py "$exp"  # only when no corpus was named
    local/prepare_data.py "$exp"
    steps/find_inputs.py --download "$exp"
    [ "$ngpu" = 0 ] || steps/check_gpu.py --cmd "$cuda_cmd --gpu 1" "$exp"
else
    local/prepare_data.py --verify "$exp"
    steps/find_inputs.py "$exp"
fi
steps/remove_obsolete.py "$exp"

if stage 1 "audio to 16 kHz mono, buzz removal, WORLD analysis"; then
    steps/resample.py "${cpu[@]}" "$exp"
    steps/remove_buzz.py "${cpu[@]}" "$exp"  # for systems with `denoise: true`
    steps/analyse_world.py "${cpu[@]}" "$exp"
fi

if stage 2 "self-supervised features"; then
    steps/extract_features.py "${gpu[@]}" "$exp"
fi

if stage 3 "check and align the pairs, adapt the encoder, build the dictionaries"; then
    steps/check_pairs.py "${cpu[@]}" "$exp"
    steps/align.py "${cpu[@]}" "$exp"
    if [[ $system_types = *adapted* ]]; then
        steps/adapt_encoder.py "${gpu[@]}" "$exp"  # the longest step
        steps/extract_adapted.py "${gpu[@]}" "$exp"
    fi
    steps/build_dictionary.py "${cpu[@]}" "$exp"
fi

if stage 4 "convert the test features"; then
    steps/convert.py "${decode[@]}" "$exp"
fi

if stage 5 "vocode"; then
    steps/vocode.py "${decode[@]}" "$exp"
fi

if stage 6 "GMM spectrum, and F0 from TDNN posteriors" && [[ $system_types = *gmm* ]]; then
    [ "$stage" -le 3 ] || steps/check_pairs.py "${cpu[@]}" "$exp"
    steps/gmm/train_spectrum.py "${gpu[@]}" "$exp"
    steps/gmm/make_mfcc.py "${cpu[@]}" "$exp"
    steps/gmm/prepare_lang.py "$exp"
    steps/gmm/train_mono.py "${cpu[@]}" "$exp"
    steps/gmm/train_tri.py "${cpu[@]}" "$exp"
    steps/gmm/train_tdnn.py "${gpu[@]}" "$exp"
    steps/gmm/decode.py "${decode[@]}" "$exp"  # only for the phone error rates
    steps/gmm/extract_posteriors.py "${gpu[@]}" "$exp"
    steps/gmm/train_f0.py "${gpu[@]}" "$exp"
    steps/gmm/predict.py "${decode[@]}" "$exp"
    steps/gmm/synthesise.py "${cpu[@]}" "$exp"
fi

if stage 7 "score"; then
    steps/import_audio.py "$exp"  # systems that were converted elsewhere
    steps/score_acoustics.py "${cpu[@]}" "$exp"
    steps/score_with_models.py "${decode[@]}" "$exp"  # CER, SpeechBERTScore, MOSA-Net+
    steps/collect_scores.py "$exp"
fi

if stage 8 "tables and report"; then
    steps/draw_speech.py "${cpu[@]}" "$exp"
    steps/report.py --export="$export" "$exp"
fi
