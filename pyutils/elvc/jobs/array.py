"""Kaldi's `$cmd` interface: `[--option value]... [JOB=1:N] log/x.JOB.log command...`."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from elvc.errors import ElvcError


@dataclass(frozen=True)
class JobArray:
    options: dict[str, str]  # by name without dashes, as in max_jobs_run
    flags: list[str]  # single-dash options with their values, meant for a scheduler
    variable: str | None
    indices: range
    log_pattern: str
    words: list[str]

    def get_log_path(self, index: int) -> Path:
        return Path(self._substitute_index(self.log_pattern, index))

    def build_command(self, index: int) -> str:
        """Build job `index`'s bash command.

        As in Kaldi, a word without white space is unquoted, so `|` and `>` work.
        """
        words = [self._substitute_index(word, index) for word in self.words]
        return " ".join(word if re.fullmatch(r"\S+", word) else shlex.quote(word) for word in words)

    def get_integer_option(self, option: str, default: int) -> int:
        value = self.options.get(option, str(default))
        if not value.isdecimal():
            raise ElvcError(f"--{option.replace('_', '-')} must be a non-negative integer, got {value!r}")
        return int(value)

    def build_failure_error(self, failed_indices: Sequence[int]) -> ElvcError:
        log_path = (
            self.get_log_path(failed_indices[0])
            if len(failed_indices) == 1
            else self.log_pattern.replace(self.variable or "\0", "*")
        )
        return ElvcError(f"{len(failed_indices)} / {len(self.indices)} failed, log is in {log_path}")

    def _substitute_index(self, text: str, index: int) -> str:
        return text.replace(self.variable, str(index)) if self.variable else text


def parse_job_array(arguments: Sequence[str]) -> JobArray:
    words = list(arguments)
    options: dict[str, str] = {}
    flags: list[str] = []
    variable, indices = None, range(1, 2)
    while len(words) > 1:
        if range_match := re.fullmatch(r"([A-Za-z_]\w*)=(\d+)(?::(\d+))?", words[0]):
            variable, indices = range_match[1], range(int(range_match[2]), int(range_match[3] or range_match[2]) + 1)
            if not indices or indices.start < 1:
                raise ElvcError(f"the job range must be START:END with 1 <= START <= END, got {words[0]}")
            del words[0]
        elif words[0].startswith("--"):
            options[words[0][2:].replace("-", "_")] = words[1]
            del words[:2]
        elif words[0].startswith("-"):
            word_count = {"-V": 1, "-pe": 3}.get(words[0], 2)
            flags += words[:word_count]
            del words[:word_count]
        else:
            break
    if len(words) < 2:
        raise ElvcError("usage: [--gpu N] [--max-jobs-run N] [JOB=1:N] log/name.JOB.log command...")
    if len(indices) > 1 and str(variable) not in words[0]:
        raise ElvcError(f"the log path {words[0]} is the same for {len(indices)} jobs; put {variable} in it")
    return JobArray(options, flags, variable, indices, words[0], words[1:])
