"""The report's page: one file with its styles, scripts and data inside, and its media beside it."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

import jinja2
from markupsafe import Markup

from camsift.report import times
from camsift.report.contents import Report
from camsift.report.troubles import Trouble, count, is_overdue, shortfall, troubles_of

TIME_FILTER_STEPS = 48


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("camsift.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"length_of_time": times.length, "moment": times.moment, "counted": count}
    environment.globals |= {"stretch": times.stretch, "asset": _asset}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def title_of(report: Report) -> str:
    if report.span:
        return times.stretch(*report.span, ZoneInfo(report.timezone))
    return report.period or f"Footage scored {times.moment(report.scored)}"


def render(report: Report, root: str) -> bytes:
    """`root` is the way from the page to the folder that holds `media` and `nights`."""
    zone, troubles = ZoneInfo(report.timezone), troubles_of(report)
    by_kind: dict[str, list[Trouble]] = defaultdict(list)
    by_camera: dict[str, list[Trouble]] = defaultdict(list)
    for trouble in troubles:
        by_kind[trouble.kind].append(trouble)
        by_camera[trouble.camera].append(trouble)
    named = {camera.name: camera for camera in report.cameras}
    in_order = dict.fromkeys([*by_camera, *(event.camera for event in report.listed_events), *named])
    data = report.model_dump(mode="json", include={"night", "timezone", "archive", "cameras", "events"})
    steps = times.ticks(*report.span, zone, TIME_FILTER_STEPS) if report.span else []
    page = templates().get_template("page.html")
    return page.render(
        report=report,
        root=root,
        zone=zone,
        title=title_of(report),
        is_overdue=is_overdue(report),
        shortfall=shortfall(report),
        by_kind=by_kind,
        by_camera=by_camera,
        cameras=[named[name] for name in in_order],
        kinds=Counter(event.kind for event in report.events),
        events_of=Counter(event.camera for event in report.listed_events),
        judged_s=sum(camera.judged_s for camera in report.cameras),
        unseen_s=sum(camera.unseen_s for camera in report.cameras),
        steps=steps,
        data=data | {"root": root, "steps": steps},
    ).encode()


def render_failure(cause: str, nights: Mapping[str, str]) -> bytes:
    """Takes the place of the last report, which would otherwise pass for this one."""
    return templates().get_template("failure.html").render(cause=cause, nights=nights).encode()


def render_nights(nights: Mapping[str, str]) -> bytes:
    """Every page loads this, so older ones link to newer ones too. A page from disk cannot fetch JSON."""
    return f"showNights({json.dumps(sorted(nights.items(), reverse=True))});\n".encode()


def _asset(name: str) -> Markup:
    return Markup((files("camsift.report") / "assets" / name).read_text(encoding="utf-8"))
