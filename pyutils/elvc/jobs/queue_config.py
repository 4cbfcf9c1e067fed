"""Kaldi's `conf/slurm.conf` format, which maps a job's options to a scheduler's flags."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from elvc.errors import ElvcError
from elvc.io.text import read_lines


def build_submit_command(path: Path, options: Mapping[str, str]) -> list[str]:
    """Build the submit command, with the flags that the config file `path` gives for `options`."""
    command: list[str] = []
    rules: dict[tuple[str, str], list[str]] = {}
    resolved_options = dict(options)
    for line_number, line in read_lines(path).items():
        try:
            words = shlex.split(line, comments=True)
        except ValueError:
            words = ["an open quote"]
        setting = re.fullmatch(r"([\w-]+)=(.+)", words[1]) if len(words) > 1 else None
        match words:
            case []:
                pass
            case ["command", _, *_]:
                command = words[1:]
            case ["option", _, *flags] if setting:
                rules[setting[1].replace("-", "_"), setting[2]] = flags
            case ["default", _] if setting:
                resolved_options.setdefault(setting[1].replace("-", "_"), setting[2])
            case _:
                raise ElvcError(
                    f"{path}, line {line_number}: write `command WORDS`, `option NAME=V FLAGS` or `default NAME=V`"
                )
    if not command:
        raise ElvcError(f"{path} has no `command` line; add `command sbatch --export=PATH`")
    for name, value in resolved_options.items():
        if (rule_flags := rules.get((name, value), rules.get((name, "*")))) is None:
            raise ElvcError(f"{path} has no rule for --{name.replace('_', '-')} {value}; add `option {name}=* FLAGS`")
        command += [flag.replace("$0", value) for flag in rule_flags]
    return command
