"""Scales the detectors' measurements by a camera's calibration for one light, and fuses them into scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from camsift.detectors.registry import CUES, DETECTORS
from camsift.judging.calibration import Scale
from camsift.judging.fusion import attenuated, blended_speed, loudest, short_of_alarm
from camsift.judging.movers import Movers

MISPLACED_LEVEL = 2.2
POSITION_SLACK = 0.5
MOST_PRECEDENTS = 2.5
PLACE_CUES = ("speed", "pace", "size", "direction", "position", "stay")
LOOK_CUES = ("appearance", "texture")
NEWS_CUES = (*LOOK_CUES, "size", "position", "misplaced")
SPEED_CUES = ("speed", "pace")
LEAST_FAST = 1.25
AMPLE_S = 240
LINGERING_SPEED, LINGERING_CONTRAST = 0.7, 50
OWN_FALLOFF = 1.7


@dataclass(frozen=True)
class Verdicts:
    scores: dict[str, np.ndarray]
    """Each object's `fused` score and each detector's own."""
    cue: np.ndarray
    measure: np.ndarray
    """What that cue measured, in the unit that its reason is told in."""
    measured: dict[str, np.ndarray]


@dataclass(frozen=True)
class Normal:
    scales: dict[str, Scale]

    @classmethod
    def calibrated(cls, movers: Movers, measured: Mapping[str, np.ndarray]) -> Normal:
        """Measurements are NaN for objects that a network has not seen."""
        seen = {name: ~np.isnan(values) for name, values in measured.items() if name in CUES}
        return cls(
            {name: Scale.fit(CUES[name], measured[name][own], movers[own]) for name, own in seen.items()}
        )

    def scaled(self, movers: Movers, measured: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Every cue on the common scale."""
        scales = {name: self.scales.get(name, Scale(level=cue.least_level)) for name, cue in CUES.items()}
        return {
            name: scale.pooled(CUES[name], measured[name], movers) / scale.level
            for name, scale in scales.items()
            if name in measured
        }

    def judge(
        self, movers: Movers, measures: Mapping[str, np.ndarray], models: Mapping[str, Any]
    ) -> Verdicts:
        score, config = self.scaled(movers, measures), models["lbr_spr"].config
        pooled = {name: score[name] * scale.level for name, scale in self.scales.items()}
        voices = {name: attenuated(score[name], CUES[name].falloff) for name in PLACE_CUES}
        # Pace only lifts what is a little too fast for long up to the alarm level. Above that, speed ranks.
        voices["pace"] = np.minimum(voices["pace"], np.minimum(1.1, 1.8 * score["speed"]))
        weights = np.array([config.appearance_weight, config.motion_weight], np.float32)
        weights /= weights.sum() * self.scales["motion"].level
        if config.network == "published":
            scores = {"lbr_spr": np.nan_to_num(np.c_[measures["appearance"], measures["motion"]]) @ weights}
        else:
            equation_12 = weights[0] * pooled["appearance"] + weights[1] * pooled["motion"]
            looks = [attenuated(score[name], OWN_FALLOFF) for name in LOOK_CUES if config.appearance_weight]
            scores = {"lbr_spr": np.max([equation_12, *looks], axis=0)}
        # Refinement drops a rare colour of car as it does an anomaly, but what keeps coming back is no alarm.
        for name in LOOK_CUES:
            voices[name] = attenuated(
                score[name] / max(1, 1.6 * self.scales[name].recurring), CUES[name].falloff
            )
        if "bayes_cnn" in models:
            trust = models["bayes_cnn"].trust
            misplaced = Scale().pooled(CUES["misplaced"], measures["misplaced"], movers)
            scores["bayes_cnn"] = misplaced / CUES["misplaced"].least_level
            # The network and the count of visits err apart, so both must find the place wrong.
            agreed = trust * np.minimum(misplaced, pooled["position"] + POSITION_SLACK) / MISPLACED_LEVEL
            voices["misplaced"] = attenuated(agreed, CUES["misplaced"].falloff + 4 * (1 - trust))
        # What the sample shows several times over may be rare, but is no news.
        for name, seen, most in (
            ("direction", "same_way", MOST_PRECEDENTS),
            ("position", "same_place", MOST_PRECEDENTS),
            # Parts of cars are counted as people, and groups as cars. The network is not so misled.
            ("misplaced", "same_place", 1.5 * MOST_PRECEDENTS),
        ):
            if name in voices:
                precedents = movers.tracks.mean(measures[seen], CUES[name].reach_s / 2)
                voices[name] = short_of_alarm(voices[name], precedents > most)
        # Sunlight or a parked car behind a stirring branch would do the same, so this ranks but never alarms.
        stirring = movers.tracks.mean(measures["contrast"] * (measures["speed_ratio"] < LINGERING_SPEED), 1.0)
        voices["lingering"] = np.where(stirring > 0, 0.6 * np.tanh(stirring / LINGERING_CONTRAST), -np.inf)
        scores["place"] = loudest({name: voices[name] for name in (*PLACE_CUES, "lingering")})[0]
        voices["speed"] = blended_speed(score, self.scales)
        for detector in DETECTORS:
            if detector.name in models and detector.name not in scores:
                voices |= (
                    own := {name: attenuated(score[name], CUES[name].falloff) for name in detector.cues}
                )
                scores[detector.name] = loudest(own)[0]
        fused, cue = loudest(voices)
        # That a brief sample never showed something says little.
        ample_s = np.where(np.isin(cue, NEWS_CUES), AMPLE_S, AMPLE_S / 3 * np.isin(cue, SPEED_CUES))
        doubtful = fused < (ample_s / measures["active_s"]) ** 0.4
        doubtful |= np.isin(cue, SPEED_CUES) & (
            movers.tracks.mean(measures["speed_ratio"], 0.45) < LEAST_FAST
        )
        doubtful |= ~movers.arrives | (~movers.roams & (cue != "stay"))
        scores["fused"] = short_of_alarm(fused, doubtful)
        told = {name: measures[own.figure] for name, own in CUES.items() if own.figure and name in score}
        figures = np.select([cue == name for name in told], list(told.values()), np.nan)
        return Verdicts(scores, cue, figures, dict(measures))
