from typing import Literal

from pydantic import Field

from camsift.config import Config


class EventsConfig(Config):
    sensitivity: Literal["low", "normal", "high"] = "normal"
    join_s: float = Field(3.0, ge=1, le=600)

    @property
    def alarm(self) -> float:
        """The score that an anomaly event must reach."""
        return {"low": 1.5, "normal": 1.0, "high": 0.75}[self.sensitivity]
