"""Every number that turns measurements into events, with its unit and its reason.

A detector's own cues, with their levels, are in its folder's `__init__.py`.
"""

from math import log

from camsift.judging.cues import Cue

# Oddness

BULK_SHARES = (0.5, 0.2)
"""The shares of a camera's values above the bulk's middle and its edge. Anomalies are taken to be fewer."""
INCIDENTS_ALIKE = 3
"""In tracks or hours. So many on one day may be incidents, and are neither the bulk nor a habit."""
TAIL_REACH = 5.5
"""In distances from that middle to that edge. An exponential tail leaves about one in 300 beyond it."""
LOG_TAIL_REACH = 3.5
"""The same for the cues of whole tracks. Their values are logarithms, whose tails are shorter."""
SPREAD_PERCENTILE, SPREAD_DEVIATIONS = 70, 0.524
"""A cue's spread is read off this percentile, which lies so many normal deviations above the median. A
higher one would lie among the anomalies, where a fifth of a sample shows them."""
LEAST_SPREAD_SHARE = 0.2
"""Of the median. Where everything is alike, a tenth more is still not odd."""
FEW_TRACKS = 40
"""In tracks. A sample of this many doubles the variance that a cue is judged by: it has not shown all yet."""
FIRST_DOUBT = 0.25
"""By this share the odd level is higher with no history, and by half of it after `FEW_TRACKS`."""
DOUBT_SHARE = 1 / 3
"""Of a cue's reach, counted as ordinary in each mean, so that a glimpse is less odd than a long look."""
GREATEST_SUPPORT = 0.5
"""In scores. A witness counts as at most this much higher than its cue, so a wild value cannot carry it."""
FALLOFF = 10.0
"""How many times faster a score falls below 1 when cues are compared, or their noise would outrank speed."""
HOLD = 0.65
"""In scores. An odd stretch lasts while its cue stays above this, so a wavering incident is not cut up."""
ALARM_S, STEADY_S = 0.9, 1.3
"""In seconds, over which frames' scores are averaged above and below 1: about the papers' ten frames."""
FLOOR = 0.03
"""In scores. It keeps an empty frame from pulling a geometric mean to 0."""

# Whole tracks

TRACK_CUES = {
    "stay": Cue("stopped for {measure:.0f} s, far longer than most", least_level=log(3.6)),
    "time_in_view": Cue("in view for {measure:.0f} s, far longer than most", least_level=log(6)),
    "turning": Cue("turns back or circles, {measure:.1f} full turns in all", least_level=log(2.5)),
    "route": Cue("takes a route that hardly anything else takes", least_level=log(6)),
    "hour": Cue("here after {measure:02.0f}:00, when this camera sees nobody", least_level=log(7)),
}
"""Their values are logarithms, so each least level is a factor: 3.6 times the usual stay, six times the usual
time, a turn and a half, a few steps that nothing else takes, and a week in which the hour was empty."""
PATH_TOLERANCE = 0.08
"""In sizes of the object. A stored path's boxes lie this near the measured ones."""
LEG_SIZES = 1.0
"""In sizes of the object. Turning and routes go by legs this long, which a box's jitter does not make."""
GRID, HEADINGS = (48, 32), 8
"""Cells across and down the picture, no wider than a distant person, and headings of 45 degrees."""
USUAL_STEP_TRACKS = 30
"""A step is rare if this many times fewer tracks take it than take a usual one."""
LONGEST_HIDDEN_S = 3.0
"""In seconds, for which an object may go unseen at a shard's border: as far as a shard reads ahead."""
STANDING_S = 10.0
"""In seconds. What has stood this long at a border may be part of the next shard's background."""

# Rarity

SENSITIVITIES = {"low": (1.5, 0.1), "normal": (1.0, 0.3), "high": (0.75, 0.9)}
"""The least score, and the most times a day, of an anomaly. About three cues give events on any one camera,
so these rates allow about one event in three days, one a day and three a day."""
WINDOW_DAYS = 365
"""Days with footage that the judge remembers: every season once."""
CLEARLY_ODD = 1.45
"""In scores. From here, `INCIDENTS_ALIKE` precedents on its own day do not count. Below, they do."""
AS_ODD = 0.9
"""A precedent must reach this share of a track's score. No two walks measure quite the same."""
NEAR_SHARE = 0.15
"""Of the picture's sides. A precedent must lie this near."""
TAIL_RANKS, TAIL_SHARES = (30, 120), (0.2, 0.5)
"""In tracks from the top, or shares of them if those are fewer. The tail is fitted between the two."""
TAIL_FITS = 3
"""Each fit sets aside the tracks that the one before cannot explain."""
MOST_INCIDENTS_SHARE = 0.04
"""Of all tracks, that may be set aside. More are a kind of traffic, such as joggers."""
BINS, GREATEST_VALUE = 600, 12.0
"""The history's histograms go in steps of 0.02, to above the logarithm of a day in seconds."""

# The scene

MOST_VIEWS = 12
"""Aims times lights. A tour of six, by day and by night."""
LEAST_VIEW_GLANCES, LEAST_VIEW_SHARE = 15, 0.03
"""In glances, a second apart, and as a share of the sample's. A view that is shown less cannot be learned."""
SAME_LIGHT = 0.7
"""In doublings of brightness or colour. Day and night lie about 1 apart, and twice this is a new light."""
SAME_EXPOSURE = 0.35
"""In doublings of brightness. Beyond it, the networks find every look strange."""
LEAST_MATCH = 0.3
"""A correlation of edges. One aim gives near 1 in any light, and another aim near 0."""
LEAST_CONTRAST, BLUR_CONTRAST = 0.15, 0.45
"""Of the view's usual contrast. Below the first it is covered, and below the second blurred."""
LEAST_SHARPNESS = 0.55
"""Of the usual fine detail. With less, a smaller loss of contrast is blur too."""
LEAST_FLICKER = 0.02
"""In grey levels from one picture to the next. Encoding one picture again and again leaves less."""
FAULT_GLANCES, FROZEN_GLANCES = 4, 9
"""In glances that a fault must last. A lorry passes sooner, and traffic can pause for a few seconds."""
SCENE_JOIN_S = 10.0
"""In seconds. A hand over the lens is one event, with the changes of light before and after it."""
USUAL_VISITS = 3
"""A view that the camera comes to this often is part of its tour, or its nights."""
USUAL_AFTER_S = 86_400.0
"""In seconds. A view that stays for a whole day is the camera's new one."""
