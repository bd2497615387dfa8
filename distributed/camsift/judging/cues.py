"""A cue is one kind of evidence that a detector measures, such as speed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cue:
    reason: str
    """What an event says of it. `{measure}` stands for the detector's measurement named by `figure`."""
    reach_s: float
    """It is averaged along a track over this long each way."""
    least_level: float
    """The alarm level, unless the camera's ordinary footage comes near it."""
    figure: str | None = None
    standardised: bool = False
    """Measured in robust deviations from the camera's median, for want of a unit of its own."""
    follows_tail: bool = True
    falloff: float = 4.0
    """How steeply its score falls below the alarm level: the noisier in ordinary footage, the steeper."""
