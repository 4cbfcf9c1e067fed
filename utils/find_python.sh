#!/usr/bin/env bash
# Usage: utils/find_python.sh [--cuda] [REQUIREMENTS_FILE]...
# The one place that chooses the interpreter. Prints the directory of the first python3 that check_environment.py
# accepts: the active one, the one that ran `elvc init`, or .venv's. Fails if there is none.
recipe=$(CDPATH="" cd "$(dirname "$0")/.." && pwd -P)
for python in python3 "$(cat "$recipe/.python" 2>/dev/null)" "$recipe/.venv/bin/python3"; do
    "$python" "$recipe/utils/check_environment.py" "$@" 2>/dev/null && exit 0
done
exit 1
