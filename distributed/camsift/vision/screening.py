"""Tells objects from leaves, water, rain, a clock's digits and moths, by how their chains behave."""

import numpy as np

from camsift.vision.paths import Paths
from camsift.vision.tracking import ARRIVAL_PX

LEAST_SIGHTINGS = 3
"""Any two specks lie on a straight line."""
LEAST_SEEN_S = 0.5
"""Even a fast car is in view for longer."""
LEAST_SEEN_SHARE = 0.4
"""Of the pictures between a chain's ends. Glints come and go."""
WOBBLE, WOBBLE_IF_BRIGHT, WOBBLE_PER_S = 0.12, 0.03, 0.03
"""Sizes by which a chain may stray from its smooth path, and more for each second that it is seen."""
WALK_SIZES_PER_S = 2.5
"""A long way proves a chain as well as the time that a walker would need for it. Runners are soon gone."""
BRIGHT_LEVEL = 135
"""Of luma. Moths, rain and glints catch the light, so what is bright and brief must be very steady."""
FAR_SIZES = 1.3
"""A branch sways less far. What goes farther needs no proof from flow, which fails at low frame rates."""
LEAST_STAY_S = 5.0
"""What goes nowhere must last this long: more than the scraps of shadow that a passer-by leaves."""


def are_objects(paths: Paths, centre: np.ndarray, step_s: float) -> np.ndarray:
    """For each chain, whether it is steady, and either gets somewhere or was brought and stays.

    `centre` (N, 2) is the smoothed path, and `step_s` the time between pictures.
    """
    rows, count = paths.rows, np.bincount(paths.chain)
    seen_s = count * step_s
    size = paths.mean(np.sqrt(rows["extent"].prod(1)))
    wobble = paths.mean(np.hypot(*(rows["centre"] - centre).T)) / size
    allowed = np.where(paths.mean(rows["colour"][:, ::3].mean(1)) > BRIGHT_LEVEL, WOBBLE_IF_BRIGHT, WOBBLE)
    span, has_arrived = np.hypot(*paths.range(centre).T), paths.mean(rows["has_arrived"]) > 0.5
    is_steady = (count >= LEAST_SIGHTINGS) & (seen_s >= LEAST_SEEN_S)
    is_steady &= wobble < allowed + WOBBLE_PER_S * np.maximum(seen_s, span / size / WALK_SIZES_PER_S)
    is_steady &= seen_s > LEAST_SEEN_SHARE * paths.range(rows["time_s"])
    travels = (span >= ARRIVAL_PX) & (has_arrived | (span >= FAR_SIZES * size))
    return is_steady & (travels | (has_arrived & (seen_s >= LEAST_STAY_S)))
