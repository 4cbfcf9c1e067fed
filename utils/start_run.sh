# shellcheck shell=bash disable=SC2154,SC2034  # run.sh sets the options, and uses what is set here
# Sourced by run.sh after its options: checks them, sets up the environment and locks the work directory.

if [ ${#positional[@]} -gt 0 ]; then
    echo "error: unexpected argument '${positional[0]}'; quote lists, as in --systems \"lle baseline\"" >&2
    exit 2
fi
integer_pattern='^-?(0|[1-9][0-9]*)$'
[[ $stage =~ $integer_pattern ]] || _exit_with_usage_error "--stage must be an integer, got '$stage'"
[[ $stop_stage =~ $integer_pattern ]] || _exit_with_usage_error "--stop-stage must be an integer, got '$stop_stage'"
[ "$stage" -le "$stop_stage" ] || _exit_with_usage_error "--stage $stage must not exceed --stop-stage $stop_stage"
[[ $nj =~ ^([1-9][0-9]*)?$ ]] || _exit_with_usage_error "--nj must be a positive integer, got '$nj'"
[[ $ngpu =~ ^(0|[1-9][0-9]*)$ ]] || _exit_with_usage_error "--ngpu must be a non-negative integer, got '$ngpu'"

# Paths on the command line are relative to the caller's working directory.
[[ -z $corpus || $corpus = /* ]] || corpus=$caller_dir/$corpus
[[ -z $workdir || $workdir = /* ]] || workdir=$caller_dir/$workdir
[[ -z $export || $export = /* ]] || export=$caller_dir/$export
[[ -z $conf || $conf = /* || ! -e $caller_dir/$conf ]] || conf=$caller_dir/$conf
workdir=${workdir:-$PWD}

PATH=$(utils/setup.sh "$ngpu"):$PATH
. ./path.sh
. ./cmd.sh

settings=(--workdir="$workdir" --corpus="$corpus" --lang="$lang" --conf="$conf" --tag="$tag" --systems="$systems")
settings+=(--export="$export")
[ -e "$workdir/exp/.lock" ] || steps/configure.py "${settings[@]}" --stage="$stage"  # before anything is created
# The lock lasts as long as this descriptor is open, here or in a job, so a crash cannot leave it behind.
mkdir -p "$workdir/exp"
exec 9>>"$workdir/exp/.lock"
configure_output=$(steps/configure.py "${settings[@]}" --stage="$stage" --lock-fd 9)
system_types=${configure_output%%:*}
exp=${configure_output#*:}
export ELVC_VERIFIED_RUN=$exp  # local/prepare_data.py checks the corpus once, for all the steps

if [ -z "$nj" ]; then
    nj=$(env -u OMP_NUM_THREADS nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
    nj=$((nj < 8 ? nj : 8))
fi
cpu=(--cmd "$train_cmd" --nj "$nj")
gpu=("${cpu[@]}")
decode=(--cmd "$decode_cmd" --nj "$nj")
if [ "$ngpu" -gt 0 ]; then
    gpu=(--cmd "$cuda_cmd --gpu 1" --nj "$ngpu" --device cuda)
    decode=("${gpu[@]}")
fi

# Usage: if stage NUMBER TITLE; then ...
stage() {
    [ "$stage" -le "$1" ] && [ "$1" -le "$stop_stage" ] && printf '\n== Stage %s: %s\n' "$1" "$2"
}
