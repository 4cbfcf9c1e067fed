#!/usr/bin/env bash
# Sets itself up, then runs the linters, the type checker and the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

PATH=$(utils/setup.sh 0 tests/requirements.txt):$PATH
. ./path.sh

unset PYTHONDONTWRITEBYTECODE  # the tests start thousands of interpreters
ruff check .
ruff format --check --quiet .
mypy
shellcheck --external-sources ./*.sh steps/*.sh utils/*.sh utils/bin/elvc tests/*.sh .ci/run
OMP_NUM_THREADS=1 python3 -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder "$@"
