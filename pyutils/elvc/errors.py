"""Errors that the user can fix, and how programs report them."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class ElvcError(ValueError):
    """Bad input. The message names the file or value, and the remedy."""


def raise_errors(title: str, problems: Sequence[str]) -> None:
    """Raise one error that lists every problem, if there are any."""
    if problems:
        raise ElvcError("\n  - ".join([title, *problems]))


@contextmanager
def add_error_context(subject: object) -> Iterator[None]:
    """Prefix each `ElvcError` raised in the block with `subject`, such as a path or an utterance id."""
    try:
        yield
    except ElvcError as error:
        raise ElvcError(f"{subject}: {error}") from error


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Exit with a message and no traceback on errors of input or environment."""
    try:
        yield
    except (ElvcError, OSError) as error:
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"error: the Python package {error.name} is missing; install it, or run utils/setup.sh")
    except MemoryError:
        sys.exit("error: out of memory; use shorter recordings or fewer jobs, or allow more memory")
    except KeyboardInterrupt:
        sys.exit(130)
