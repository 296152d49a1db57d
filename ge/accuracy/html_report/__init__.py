"""The result of `compare` or `locate` as one HTML page that needs no network."""

import base64
import hashlib
import html
import json
import os
from importlib import resources
from string import Template
from typing import TYPE_CHECKING

from ...formats.atomic import atomic_write
from ...wording import one_line
from ..comparison import Comparison
from .content import of_comparison, of_location

if TYPE_CHECKING:
    from ..locating import Location

__all__ = ["write_html"]


def write_html(result: "Comparison | Location", path: str | os.PathLike[str]) -> None:
    """Write the page. It shows where the errors are only if the result was made with `maps=True`."""
    content = of_comparison(result) if isinstance(result, Comparison) else of_location(result)
    files = (resources.files(__package__) / f"report.{suffix}" for suffix in ("html", "css", "js"))
    template, style, script = (file.read_text(encoding="utf-8") for file in files)
    # Text from a user's files enters the page only escaped, or as JSON.
    texts = {key: html.escape(one_line(content[key])) for key in ("verdict", "headline", "subject")}
    data = json.dumps(content, separators=(",", ":"), allow_nan=False)
    page = Template(template).substitute(
        texts,
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'",
        data=data.replace("<", "\\u003c").replace(">", "\\u003e"),
    )
    with atomic_write(path) as file:
        file.write(page.encode())


def _digest(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
