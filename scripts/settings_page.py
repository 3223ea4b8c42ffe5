"""The reference of settings, from the schema."""

from typing import Any

import pandas as pd
from pydantic import BaseModel

KINDS = {"integer": "whole number", "number": "number", "string": "text"}
BOUNDS = {
    ">": ("exclusiveMinimum", "gt"),
    "≥": ("minimum", "ge"),
    "<": ("exclusiveMaximum", "lt"),
    "≤": ("maximum", "le"),
}


def settings_table(section: type[BaseModel]) -> pd.DataFrame:
    rows = [
        (
            f"`{name}`",
            f"`{field['default']}`".replace("'", "").replace("None", "null"),
            _accepts(field),
            field["description"],
        )
        for name, field in section.model_json_schema()["properties"].items()
    ]
    return pd.DataFrame(rows, columns=["Setting", "Default", "Accepts", "Meaning"])


def _accepts(field: dict[str, Any]) -> str:
    if "enum" in field:
        return " or ".join(f"`{choice}`" for choice in field["enum"])
    if "anyOf" in field:
        return f"{_accepts(field['anyOf'][0])}, or null"
    if "items" in field:
        return f"list: {_accepts(field['items'])}"
    limits = [
        f"{sign} {field[key]:,.10g}"
        for sign, keys in BOUNDS.items()
        for key in keys
        if key in field
    ]
    return " ".join([KINDS[field["type"]], " and ".join(limits)]).strip()
