"""Run the real run.sh with its Python steps executed in this process, which saves 20 to 40 interpreter starts.

Each step script is shadowed by a bash function that sends its arguments here and prints the reply. Steps get no job
runner, so they run their tasks directly. Tests of jobs, locks, signals and the environment need `helpers.start_recipe`.
"""

import io
import os
import runpy
import subprocess
import sys
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

from helpers import ROOT, build_recipe_command

_FORWARDER = """
unset BASH_ENV
forward() {{
    local status
    printf '%s\\0' "$@" >{directory}/arguments
    echo >&{request_fd}
    read -r status <&{reply_fd}
    cat {directory}/output
    cat {directory}/errors >&2
    return "$status"
}}
utils/setup.sh() {{ echo {python_directory}; }}
"""


def run_script(script, *arguments):
    """Run `script` as `__main__`. Return its exit status, standard output and standard error."""
    arguments = list(map(str, arguments))
    if "--cmd" in arguments:
        arguments[arguments.index("--cmd") + 1] = ""
    output, errors, status = io.StringIO(), io.StringIO(), 0
    with patch("sys.argv", [script, *arguments]), chdir(ROOT), redirect_stdout(output), redirect_stderr(errors):
        try:
            runpy.run_path(script, run_name="__main__")
        except SystemExit as error:
            status = 1 if error.code else 0
            print(error.code or "", file=sys.stderr)
    return status, output.getvalue(), errors.getvalue()


def run_step(script, *arguments, ok=True):
    """Return the script's output, like `helpers.run_command`."""
    status, output, errors = run_script(script, *arguments)
    assert (status == 0) == ok, output + errors
    return output + errors


def run_elvc(*arguments, ok=True):
    """Return the output of the `elvc` command, with standard output last."""
    status, output, errors = run_script(str(ROOT / "pyutils/elvc/__main__.py"), *arguments)
    assert (status == 0) == ok, errors + output
    return errors + output


def run_recipe(workdir, *, ok=True, **options):
    """Return run.sh's output, like `helpers.start_recipe`."""
    (request_reader, request_writer), (reply_reader, reply_writer) = os.pipe(), os.pipe()
    with tempfile.TemporaryDirectory() as name, open(request_reader) as requests, open(reply_writer, "w") as replies:
        directory = Path(name)
        scripts = [
            path.relative_to(ROOT)
            for script_directory in ("steps", "local")
            for path in (ROOT / script_directory).rglob("*.py")
        ]
        functions = "".join(f'{script}() {{ forward {script} "$@"; }}\n' for script in scripts)
        forwarder = _FORWARDER.format(
            directory=directory,
            request_fd=request_writer,
            reply_fd=reply_reader,
            python_directory=Path(sys.executable).parent,
        )
        (directory / "functions.sh").write_text(forwarder + functions)
        with (directory / "log").open("w") as log, (directory / "lock").open("w") as lock:
            process = subprocess.Popen(
                build_recipe_command(ROOT, workdir, options),
                env=os.environ | {"BASH_ENV": str(directory / "functions.sh")},
                pass_fds=(request_writer, reply_reader),
                stdout=log,
                stderr=log,
            )
            os.close(request_writer)
            os.close(reply_reader)
            for _ in iter(requests.readline, ""):
                arguments = (directory / "arguments").read_text().split("\0")[:-1]
                if "--lock-fd" in arguments:  # bash's descriptor is not open here
                    arguments[arguments.index("--lock-fd") + 1] = lock.fileno()
                status, output, errors = run_script(*arguments)
                (directory / "output").write_text(output)
                (directory / "errors").write_text(errors)
                print(status, file=replies, flush=True)
        status, output = process.wait(), (directory / "log").read_text()
    assert (status == 0) == ok, output
    return output
