"""The templates. Whatever is written into one is escaped, and shows its control characters."""

from functools import cache

import jinja2
from markupsafe import Markup

from parity_pipeline.io.text import printable


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader(__package__)
    environment = jinja2.Environment(
        loader=loader,
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals["verbatim"] = lambda name: Markup(loader.get_source(environment, name)[0])
    return environment
