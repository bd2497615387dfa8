"""The `[archive]` table of the settings."""

from difflib import get_close_matches
from typing import Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import Field, field_validator

from camsift.archive.layouts.pattern import pattern_layout
from camsift.config import Config

DEFAULT_FOLDER_FRAME_RATE = 10.0


class ArchiveConfig(Config):
    timezone: str | None = None
    """The zone of local times in names, such as `Europe/Paris`. The default is the machine's."""
    pattern: str | None = None
    """A layout of your own, such as `{camera}/%Y-%m-%d/%H%M%S.mp4`."""
    date_order: Literal["day-first", "month-first"] | None = None
    """How to read a name's date when it ends in the year, such as 2-9-2020."""
    frame_rate: float | None = Field(default=None, ge=0.001, le=1000)
    """Frames a second in folders of frames (default 10) and raw streams (default their own, else 25)."""

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name is None:
            return None
        try:
            return ZoneInfo(name).key
        except KeyError, ValueError, OSError:
            zones = sorted(available_timezones())
            cities = [zone for zone in zones if zone.lower().split("/")[-1] == name.lower().replace(" ", "_")]
            example = [*cities, *get_close_matches(name, zones, n=1), "Europe/Paris"][0]
            raise ValueError(f"{name!r} is not a time zone: give a name such as {example}") from None

    @field_validator("pattern")
    @classmethod
    def _valid_pattern(cls, pattern: str | None) -> str | None:
        if pattern is not None:
            pattern_layout(pattern)
        return pattern
