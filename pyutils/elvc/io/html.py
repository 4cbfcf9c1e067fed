"""HTML rendering from the package's templates. Every value is escaped."""

from functools import cache
from typing import Any

import jinja2


def render_template(template: str, **values: Any) -> str:
    return _get_environment().get_template(template).render(values)


@cache
def _get_environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader("elvc.io")
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
