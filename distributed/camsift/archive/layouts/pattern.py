"""Turns `archive.pattern` into a layout."""

import re

from camsift.archive.layouts.recorders import ZONE, Layout

_FIELDS = {
    "{camera}": r"(?P<camera>[^/]+?)",
    "%Y": r"(?P<year>\d{4})",
    "%y": r"(?P<year>\d\d)",
    "%m": r"(?P<month>\d\d?)",
    "%d": r"(?P<day>\d\d?)",
    "%H": r"(?P<hour>\d\d?)",
    "%I": r"(?P<hour>\d\d?)",
    "%p": r"(?P<meridiem>[ap]m)",
    "%M": r"(?P<minute>\d\d)",
    "%S": r"(?P<sec>\d\d)",
    "%f": r"(?P<fraction>\d{1,6})",
    "%z": ZONE,
    "%s": r"(?P<epoch>\d{9,10})",
}
_WILDCARDS = {"**/": r"(?:[^/]+/)*", "*": r"[^/]*", "%%": "%"}
_TOKEN = re.compile(r"\{[^{}]*\}|%.?|\*\*/|\*+|.", re.S)


def pattern_layout(pattern: str) -> Layout:
    """Raises ValueError, worded for the user, when the pattern cannot work."""
    folders, slash, name = pattern.replace("\\", "/").removeprefix("./").rpartition("/")
    if not name or pattern.startswith("/"):
        raise ValueError(
            "it must lead from the archive to a file's name, as `{camera}/%Y%m%d/%H%M%S.mp4` does"
        )
    layout = Layout(
        "archive.pattern",
        _expression(name),
        _expression(folders + slash),
        one_camera_per="first-level folder",
    )
    groups = {*re.compile(layout.name).groupindex, *re.compile(layout.folders).groupindex}
    if groups & {"year", "month", "day", "hour", "minute", "sec"} and not groups >= {"year", "month", "day"}:
        raise ValueError("a time needs the whole date: %Y (or %y), %m and %d")
    if ("minute" in groups and "hour" not in groups) or ("sec" in groups and "minute" not in groups):
        raise ValueError("%S needs %M, and %M needs %H")
    if "%I" in pattern and "meridiem" not in groups:
        raise ValueError("%I needs %p to tell morning from afternoon")
    return layout


def _expression(text: str) -> str:
    expression = ""
    for token in _TOKEN.findall(text):
        if token in _FIELDS:
            group, _, body = _FIELDS[token].partition(">")
            expression += f"(?:{body}" if f"{group}>" in expression else _FIELDS[token]
        elif token in _WILDCARDS or token[0] == "*":
            expression += _WILDCARDS.get(token, _WILDCARDS["*"])
        elif token[0] in "%{":
            raise ValueError(f"{token} is not known: use {', '.join(_FIELDS)}, * or **/")
        else:
            expression += re.escape(token)
    return expression
