"""One self-contained page that steps through a walk."""

import json
from pathlib import Path
from string import Template
from typing import Any

from innersearch.plumbing.files import write_whole

_PARTS = Path(__file__).parent / "page"


def write_page(path: Path, walk: dict[str, Any]) -> None:
    markup, style, script = (
        (_PARTS / f"walk.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    # Without a `<`, nothing in a name can end the element that holds the data.
    data = json.dumps(walk, separators=(",", ":")).replace("<", r"\u003c")
    write_whole(path, Template(markup).substitute(style=style, script=script, data=data))
