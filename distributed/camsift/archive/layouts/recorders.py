"""How recorders name footage.

A layout's groups say what a path tells:
  camera, channel      whose footage it is
  year, month, day     or `first` and `second`, where day and month may be either way round
  hour, minute, sec    with fraction, meridiem and zone; or epoch
  end, end_date        when it stops, as digits with any separators
  dst                  empty in standard time
  substream            a smaller copy of the main stream
"""

import re
from dataclasses import dataclass
from typing import Literal

VIDEO_SUFFIXES = frozenset({
    "mp4", "m4v", "mov", "3gp", "mkv", "webm", "avi", "ts", "mts", "m2ts", "ps", "mpg", "mpeg", "vob", "dav",
    "flv", "asf", "wmv", "mxf", "ogv", "ifv", "264", "h264", "265", "h265", "hevc", "mjpg", "mjpeg", "y4m",
})  # fmt: skip
PROPRIETARY_SUFFIXES = {
    "bvr": "Blue Iris's own format cannot be read: export it as MP4, or set the camera to record MP4.",
    "ubv": "UniFi Protect's own format cannot be read: export it as MP4, or remux it to MP4.",
    "g64": "Genetec's own format cannot be read: export it as MP4.",
    "g64x": "Genetec's own format cannot be read: export it as MP4.",
}
UNFINISHED_NAME = re.compile(r"incomplete\..*|.*\.(dav|mp4)_|.*\.(mp4|mkv|ts|avi)\.(part|tmp)", re.I)
# Dahua's snapshots, Shinobi's time-lapse stills and the UCSD data set's masks are numbered like frames.
STILLS_FOLDER = re.compile(r"/\d{3}/jpg/|_timelapse/|_gt/$")


@dataclass(frozen=True)
class Layout:
    recorder: str
    name: str
    """Matches the file's whole name, less its suffix."""
    folders: str = ""
    """Matches the folders that lead to it, each with its closing slash."""
    clock: Literal["local", "utc", "sidecar"] = "local"
    one_camera_per: Literal["folder", "first-level folder"] = "folder"
    """Where the camera is found when the layout has no group for it."""
    copies: tuple[str, ...] = ()
    """Folders beside the layout's own that hold previews and exports of the same footage."""


def _date(separator: str = "") -> str:
    return rf"(?P<year>(?:19|20)\d\d){separator}(?P<month>\d\d){separator}(?P<day>\d\d)"


def _time(separator: str = "") -> str:
    return rf"(?P<hour>\d\d){separator}(?P<minute>\d\d){separator}(?P<sec>\d\d)"


ZONE = r"(?P<zone>Z|[+-](?:0\d|1[0-4]):?(?:00|30|45))"
_DAY_FOLDER = _date("-") + "/"
_YEAR_LAST = r"(?P<first>\d\d?)[-._](?P<second>\d\d?)[-._](?P<year>20\d\d)"
_CLOCK_FACE = r"(?P<hour>\d\d?)[-.:_](?P<minute>\d\d)[-.:_](?P<sec>\d\d)\s?(?P<meridiem>[ap]m)?"
_ANY_TIME = _time("[-.:_h]?") + rf"(?:\.?(?P<fraction>\d{{3}}|\d{{6}}))?{ZONE}?(?!\d).*"
_LABEL = r"(?P<label>.*?)(?<!\d)"

RECORDERS = (
    Layout(
        "Frigate",
        r"(?P<minute>\d\d)\.(?P<sec>\d\d)",
        _date("[-/]") + r"/(?P<hour>\d\d)/(?P<camera>[^/]+)/",
        clock="utc",
        copies=("clips", "exports"),
    ),
    Layout("MediaMTX", rf"{_date('-')}_{_time('-')}-(?P<fraction>\d{{6}}){ZONE}?"),
    Layout("ZoneMinder", r"(?:\d+-video|incomplete)(?:\.\w+)?", rf"(?P<camera>[^/]+)/{_DAY_FOLDER}\d+/"),
    Layout("motionEye", _time("-"), _DAY_FOLDER),
    Layout("Shinobi", f"{_date('-')}T{_time('-')}"),
    Layout(
        "Dahua",
        _time(r"\.") + r"-(?P<end>\d\d\.\d\d\.\d\d)\[.*",
        _DAY_FOLDER + r"(?:001|0*(?P<channel>\d+))/dav/\d\d/",
    ),
    Layout(
        "Dahua export",
        rf"(?P<camera>.+_ch\d+)_(?:main|(?P<substream>sub|extra)\d?)_{_date()}{_time()}"
        r"_(?P<end_date>\d{8})(?P<end>\d{6})",
    ),
    Layout("Hikvision export", rf"(?P<camera>ch\d+)_{_date()}{_time()}(?:_\d+)?"),
    Layout(
        "Reolink card",
        rf"Rec(?:M|(?P<substream>S))\w\w_\[?(?P<dst>DST|)\]?{_date()}_{_time()}_(?P<end>\d{{6}})_.*",
        r"(?:Mp4Record/[-\d]+/)?",
    ),
    Layout("Reolink FTP", rf"(?P<camera>.+)_(?:01|0?(?P<channel>\d\d?))_{_date()}{_time()}"),
    Layout("Axis", rf"{_date()}_{_time()}_[0-9A-F]{{4}}(?=\.mkv)", clock="sidecar"),
    Layout(
        "Blue Iris",
        rf"(?P<camera>.+)\.{_date()}_{_time()}(?:\d{{3}})?(?P<zone>Z)?(?:_\d+)?",
        r"(?:(?:New|Stored|Alerts|Aux ?\d+)/)?",
    ),
    Layout("UniFi Protect", rf"(?P<camera>.+?) - {_YEAR_LAST}, {_CLOCK_FACE}.*"),
)

# Tried in order on what no recorder's layout matches. `label` is whatever stands before the time.
FALLBACKS = tuple(
    Layout("", name, folders, one_camera_per="first-level folder")
    for folders, name in [
        ("", rf"[AP](?P<year>\d\d)(?P<month>\d\d)(?P<day>\d\d)_{_time()}_(?P<end>\d{{6}})"),
        ("", rf"{_LABEL}{_date('[-._]?')}(?:[-_T ]| at )?{_ANY_TIME}"),
        ("", rf"{_LABEL}{_YEAR_LAST}[-_, ]+{_CLOCK_FACE}(?!\d).*"),
        (_date("[-/_]?") + r"/(?:[^/]+/)?", _LABEL + _time("[-.:_]") + r"(?!\d).*"),
        (_date("[-/_]?") + r"/(?:[^/]+/)?", ".*"),
        ("", ".*"),
    ]
)
