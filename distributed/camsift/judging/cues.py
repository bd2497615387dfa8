"""A cue is one kind of evidence, such as speed."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Cue:
    reason: str
    """What an event says of it. `{measure}` stands for the measurement named by `figure`, or else its own."""
    least_level: float
    """How far above the bulk it is odd, unless the camera's ordinary footage comes near that."""
    reach_s: float = 1.0
    """It is averaged along a track over this long each way."""
    figure: str | None = None
    standardised: bool = False
    """Measured in robust deviations from the camera's median, for want of a unit of its own."""
    follows_tail: bool = True
    """False where what is common in the sample is still what the operator wants, as with speed."""
    witnesses: Mapping[str, float] = field(default_factory=dict)
    """Other cues that see the same thing with other errors, and the share of the score that each has."""
    speaks_alone: bool = True
    """False for a cue that is too wild to be more than a witness."""
    is_local: bool = True
    """False where the same thing in another part of the picture is a precedent too, as with a colour."""
    ranks_ordinary: bool = False
    """Whether it also orders the frames in which nothing is odd. Most cues are only noise there."""
