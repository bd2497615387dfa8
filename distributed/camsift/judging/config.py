from typing import Literal

from pydantic import Field

from camsift.config import Config
from camsift.judging.constants import SENSITIVITIES


class EventsConfig(Config):
    sensitivity: Literal["low", "normal", "high"] = "normal"
    join_s: float = Field(3.0, ge=1, le=600)

    @property
    def alarm(self) -> float:
        """The score from which a track is odd."""
        return SENSITIVITIES[self.sensitivity][0]

    @property
    def most_per_day(self) -> float:
        """An odd track is an anomaly if its like is seen no more often than this."""
        return SENSITIVITIES[self.sensitivity][1]
