# shellcheck shell=bash
# Usage: . utils/parse_options.sh NAME... -- "$@"
#
# Kaldi-style options: `--stop-stage 3` or `--stop_stage 3` sets the variable stop_stage. Unlike Kaldi's
# parser, it sets only the variables named, and never evaluates a value. `--config FILE` is sourced
# first. The words after the options are left in the array `positional`. `--help` prints the caller's
# opening comment and its commented defaults.

_parse_options() {
    local _names=" " _name _index
    while [ "$1" != -- ]; do _names+="$1 " && shift; done
    shift

    for ((_index = 1; _index < $#; _index += 2)); do
        [[ ${!_index} = --* ]] || break
        [ "${!_index}" = --config ] || continue
        _name=${*:_index+1:1}
        [[ $_name = /* ]] || _name=${caller_dir:-$PWD}/$_name
        [[ $_name != *.y*ml ]] || _exit_with_usage_error "--config takes a shell file of options; use --conf for YAML"
        [ -f "$_name" ] || _exit_with_usage_error "--config $_name: no such file"
        # shellcheck source=/dev/null
        . "$_name"
    done

    while [[ ${1:-} = -* ]]; do
        _name=${1#--} && _name=${_name//-/_}
        case $1 in
            -h | --help) _print_help >&2 && exit 0 ;;
            --*=*) _exit_with_usage_error "write '${1%%=*} ${1#*=}', with a space" ;;
            --config) ;;
            *) [[ $1 = --* && $_name != *" "* && $_names = *" $_name "* ]] || _exit_with_usage_error "unknown option $1" ;;
        esac
        [ $# -ge 2 ] || _exit_with_usage_error "$1 requires a value"
        if [ "$1" != --config ]; then
            [[ ! ${!_name} =~ ^(true|false)$ || $2 =~ ^(true|false)$ ]] ||
                _exit_with_usage_error "$1 must be true or false, got '$2'"
            [[ $_name != cmd || -n $2 ]] || _exit_with_usage_error "--cmd cannot be empty"
            printf -v "$_name" %s "$2"
        fi
        shift 2
    done
    # shellcheck disable=SC2034  # for the caller
    positional=("$@")
}

_exit_with_usage_error() {
    echo "error: $1 (see $0 --help)" >&2
    exit 1
}

_print_help() {
    local script=$0
    [[ $script = /* ]] || script=${caller_dir:-$PWD}/$script
    echo "Usage: $0 [--option value]..."
    awk 'NR == 2 { print substr($0, 3) "\n" }
         /^[a-z_]+=[^ ]* +# / {
             split($1, option, "="); gsub("_", "-", option[1]); sub(/^[^#]*# /, "")
             printf "  --%-11s %s%s\n", option[1], $0, option[2] == "" ? "" : " (default: " option[2] ")"
         }
         match($0, /^if stage [0-9]+ "/) {
             split($0, part, "\""); printf "%s  stage %s: %s\n", stages++ ? "" : "\n", $3, part[2]
         }' "$script"
}

_parse_options "$@"
