"""Lengths of time as options give them, such as `90m` or `7d`."""

import re

_DURATION = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(s|m|min|h|d|w)\s*", re.I)
_UNIT_S = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}


def parse_duration(text: str) -> float | None:
    """In seconds. None if the text is not a length of time."""
    found = _DURATION.fullmatch(text)
    return float(found[1]) * _UNIT_S[found[2].lower()] if found else None
