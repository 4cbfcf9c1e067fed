#!/usr/bin/env bash
# Usage: utils/setup.sh [NGPU [MORE_REQUIREMENTS...]]
# Prints the directory of a python3 that can run the recipe. If find_python.sh finds none, builds .venv/ with uv first.
set -euo pipefail
CDPATH="" cd "$(dirname "$0")/.."
ngpu=${1:-0}
requirements_files=(requirements.txt "${@:2}")
checks=("${requirements_files[@]}")
[ "$ngpu" = 0 ] || checks+=(--cuda)
utils/find_python.sh "${checks[@]}" && exit 0

exec 3>&1 >&2  # standard output carries the result alone
version=$(cat .python-version)
cache_directory=${XDG_CACHE_HOME:-$HOME/.cache}/elvc

# Usage: exit_with_error MESSAGE [OUTPUT_OF_THE_FAILED_COMMAND]
exit_with_error() {
    echo "error: $1"
    [ -z "${2:-}" ] || sed 's/^error: //; s/^ERROR: //; s/^/  /' <<<"$2"
    exit 1
}

# Runs pip under each interpreter until one succeeds: the first python3 may be too old, lack pip, or be a pyenv shim.
# The working directory is /, where pyenv does not apply the recipe's .python-version.
run_pip() (
    cd /
    while read -r python; do
        "$python" -m pip "$@" </dev/null && return
    done < <(type -ap python3 "python$version" python)
    # An interpreter without the pip module may still have the wheel that venv installs.
    "$cache_directory/pip/bin/python3" -m pip --version >/dev/null 2>&1 ||
        python3 -m venv "$cache_directory/pip" >&2 || return
    "$cache_directory/pip/bin/python3" -m pip "$@"
)

# Prints the value that `pip install` uses for option $1, from $pip_config.
get_pip_option() {
    local section value
    for section in install global; do
        value=$(sed -n "s/^$section\.$1='\(.*\)'$/\1/p" <<<"$pip_config")
        [ -z "$value" ] || break
    done
    read -r value <<<"${value//\\n/ }"
    echo "$value"
}

install_packages() { uv pip install --quiet --python .venv "$@"; }

if ! uv --version >/dev/null 2>&1; then  # a pyenv shim can be on PATH and still fail
    PATH=$cache_directory/uv/bin:$PATH
    uv --version >/dev/null 2>&1 ||
        output=$(run_pip install --quiet --upgrade --only-binary :all: --target "$cache_directory/uv" uv 2>&1) ||
        exit_with_error "set-up needs uv, and pip cannot install it; install uv, and run this again" "$output"
    hash -r  # bash has cached the path of the failing uv
fi

# uv does not read pip's configuration, which is where a site names its mirror.
pip_config=$(run_pip config list 2>/dev/null || true)
index_url=${UV_DEFAULT_INDEX:-${UV_INDEX_URL:-${PIP_INDEX_URL:-$(get_pip_option index-url)}}}
[ -z "$index_url" ] || export UV_DEFAULT_INDEX=$index_url
extra_index_urls=${PIP_EXTRA_INDEX_URL:-$(get_pip_option extra-index-url)}
if [ -n "$extra_index_urls" ] && [ -z "${UV_INDEX:-}${UV_EXTRA_INDEX_URL:-}" ]; then
    # pip takes the best version from any index, where uv would stop at the first index that has the package.
    export UV_EXTRA_INDEX_URL=$extra_index_urls UV_INDEX_STRATEGY=${UV_INDEX_STRATEGY:-unsafe-best-match}
fi

if [[ $(.venv/bin/python3 --version 2>&1) != "Python $version."* ]]; then
    backup=
    if [ -e .venv ] || [ -L .venv ]; then
        backup=$(mktemp -u .venv.old.XXXXXX)
        mv .venv "$backup"
    fi
    if ! output=$(uv venv --quiet --no-project --python "$version" .venv 2>&1); then
        [ -z "$backup" ] || [ -e .venv ] || mv "$backup" .venv
        exit_with_error "uv cannot find or download Python $version; put python$version on PATH, and run this again" "$output"
    fi
    [ -z "$backup" ] || echo "$PWD/.venv was not Python $version. It is now $backup, which you may delete."
fi
echo "Setting up $PWD/.venv with Python $version: about 0.7 GB of downloads, or 3.3 GB with PyTorch's CUDA build."

torch=$(grep '^torch==' utils/constraints.txt)
installed_torch=$(uv pip freeze --python .venv 2>/dev/null | grep '^torch==' || true)
if [ "$ngpu" != 0 ] || nvidia-smi -L >/dev/null 2>&1; then
    if [[ $installed_torch = *+cpu* || ${installed_torch%+*} != "$torch" ]]; then
        # `==` prefers a mirror's +cpu build to the plain version, which is the CUDA build. `===` admits only the latter.
        install_packages --reinstall-package torch "${torch/==/===}" 2>/dev/null ||
            install_packages --reinstall-package torch "$torch" ||
            exit_with_error "cannot install $torch; check the network"
    fi
elif [ "$(uname)" = Linux ] && [ "${installed_torch%+*}" != "$torch" ]; then
    # PyPI's Linux build depends on gigabytes of CUDA libraries. A site's mirror or PyTorch's index has a CPU build.
    install_packages --no-deps "$torch+cpu" 2>/dev/null ||
        UV_HTTP_RETRIES=0 install_packages --no-deps --default-index https://download.pytorch.org/whl/cpu "$torch+cpu" 2>/dev/null ||
        echo "No index has PyTorch's CPU build, so the CUDA build is installed. It also runs on a CPU."
fi
packages=(pip "${requirements_files[@]/#/--requirement=}")
[ ! -f pyproject.toml ] || packages+=(--editable .)
# Every step starts an interpreter, which could not cache bytecode on read-only storage.
install_packages --compile-bytecode --constraint utils/constraints.txt "${packages[@]}" ||
    exit_with_error "set-up failed; check the network and the C++ compiler, which pyworld and pysptk need"
output=$(.venv/bin/python3 utils/check_environment.py "${checks[@]}" 2>&1 >&3) ||
    exit_with_error "$PWD/.venv does not meet the requirements after the installation" "$output"
