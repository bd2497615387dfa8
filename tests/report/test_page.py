"""Drives the page in Chromium, from disk and offline."""

import csv
import shutil
import time

import pytest
from playwright.sync_api import expect

from camsift.labels.marks import read_marks
from camsift.stages.publish.folder import ReportFolder
from camsift.stages.publish.marks import enter_marks
from report.stored import DAY_S, Stored, box_at

SCRIPT, FORMULA = "<script>alert(1)</script><img src=x onerror=alert(2)>", "=1+1"
PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}
SEEK = """async (time) => {
  const video = document.querySelector("video");
  video.pause();
  video.currentTime = time;
  await new Promise((done) => video.addEventListener("seeked", done, {once: true}));
}"""


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """Its `ids` are in the order of rank."""
    stored = Stored(tmp_path_factory.mktemp("night") / "site #1 100%")
    gate, yard = ([stored.record(camera, at_s) for at_s in (0, 10, 30)] for camera in ("gate", "yard"))
    stored.ids = [
        stored.event(gate[0], 3, 4, score=4, reason="3.1 times the usual speed here"),
        stored.event(yard[2], 2, score=3),
        stored.event(gate[1], 4, score=2),
        stored.event(yard[0], 1, score=0.1, kind="lighting"),
    ]
    stored.publish(errors={"roof": "Out of memory."})
    return stored


def listed(page):
    return page.eval_on_selector_all(".card", "cards => cards.map(card => card.dataset.id)")


def chosen(page):
    return page.get_attribute(".card[aria-current=true]", "data-id")


def exported(page):
    with page.expect_download() as download:
        page.click("#export")
    return download.value.path().read_text(encoding="utf-8-sig")


def test_events_in_the_cameras_own_time_under_what_was_not_seen(night, visit):
    page = visit(night.report, timezone_id="America/Denver")
    assert listed(page) == night.ids
    for text in ("gate", "22:00:03", "4 s", "3.1 times the usual speed here"):
        expect(page.locator(".card").first).to_contain_text(text)
    page.wait_for_function("document.querySelector('.card img').naturalWidth > 0")
    expect(page.locator(".alert.grave")).to_contain_text("roof: Out of memory.")
    expect(page.locator(".alert.grave")).to_be_in_viewport()
    for text in ("2 of 3", "60 s", "20 s"):
        expect(page.locator(".figures")).to_contain_text(text)


def test_the_clip_plays_from_a_copied_folder_and_the_box_follows(night, visit, tmp_path):
    page = visit(shutil.copytree(night.report, tmp_path / "copy"))
    page.wait_for_function("video.currentTime > 0.2 && video.getVideoPlaybackQuality().totalVideoFrames > 1")
    page.wait_for_function("document.querySelector('#box').getAttribute('visibility') === 'visible'")
    screen = page.locator("video").bounding_box()
    scale = screen["height"] / 96
    for clip_s in (2.5, 5.5):
        page.evaluate(SEEK, clip_s)
        box, (x0, y0, x1, y1) = page.locator("#box").bounding_box(), box_at(clip_s + 1)
        x = (box["x"] + box["width"] / 2 - screen["x"] - screen["width"] / 2) / scale + 80
        y = (box["y"] + box["height"] / 2 - screen["y"]) / scale
        assert (x, y) == pytest.approx(((x0 + x1) / 2, (y0 + y1) / 2), abs=1)
    page.evaluate(SEEK, 0.5)
    expect(page.locator("#box")).to_be_hidden()


def test_filters(night, visit):
    page, (first, second, third, light) = visit(night.report), night.ids
    page.select_option("[name=camera]", "yard")
    assert (listed(page), chosen(page)) == ([second, light], second)
    page.select_option("[name=kind]", "lighting")
    assert listed(page) == [light]
    page.select_option("[name=kind]", "camera")
    expect(page.locator("#no-match")).to_be_visible()
    page.click("#clear")
    page.select_option("[name=from]", label="From 22:00:05")
    page.select_option("[name=to]", label="To 22:00:20")
    assert listed(page) == [first, third]
    page.click("#overview button[title^='22:00:33']")
    assert listed(page) == [second]
    page.click("#clear")
    page.select_option("[name=order]", "time")
    assert listed(page) == [light, first, third, second]


def test_reviewing_by_keyboard_and_exporting(night, visit):
    page = visit(night.report, permissions=["clipboard-read", "clipboard-write"])
    for key, index in (("ArrowRight", 1), ("j", 2), ("ArrowLeft", 1), ("k", 0), ("k", 0), ("r", 1), ("f", 2)):
        page.keyboard.press(key)
        assert chosen(page) == night.ids[index]
    page.keyboard.press("c")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"{night.archive}/gate/000010.mp4 at 0:00:04"
    for key in "rku":
        page.keyboard.press(key)
    page.reload()
    expect(page.locator("#precision")).to_have_text("reviewed, 50% real")
    assert read_marks(exported(page)) == {night.ids[0]: "real", night.ids[1]: "false"}
    page.select_option("[name=mark]", "none")
    assert listed(page) == night.ids[2:]


def test_entered_marks_are_shown_and_can_be_taken_back(stored, visit):
    event = stored.event(stored.record("gate", 0), 1)
    stored.run()
    enter_marks(stored.store, {event: "real"})
    stored.publish(7)
    page = visit(stored.report)
    expect(page.locator(".card .mark")).to_contain_text("Real")
    page.click("#player [data-mark=real]")
    assert read_marks(exported(page)) == {event: None}


def test_a_timeline_tells_gaps_and_opens_events(night, visit):
    page = visit(night.report)
    page.click("[data-view=cameras]")
    expect(page.locator("#cameras h2")).to_have_text(["roof", "gate", "yard"])
    lane = page.locator("article[data-name=gate] .lane")
    width = lane.bounding_box()["width"]
    lane.click(position={"x": width * 25.5 / 40, "y": 40})
    expect(lane.locator("output")).to_have_text("22:00:25 · no footage")
    expect(page.locator("#player")).to_be_hidden()
    lane.click(position={"x": width * 15 / 40, "y": 40})
    expect(page.locator("#player")).to_contain_text("22:00:14")


def test_a_phone_in_the_dark(night, visit):
    page = visit(night.report, color_scheme="dark", **PHONE)
    brightness = "Math.max(...getComputedStyle(document.body).backgroundColor.match(/\\d+/g))"
    assert page.evaluate(brightness) < 40
    page.tap("#theme")
    assert page.evaluate(brightness) > 200
    for view in ("cameras", "events"):
        page.tap(f"[data-view={view}]")
        assert page.evaluate("document.documentElement.scrollWidth") == 375
    expect(page.locator("#player")).to_be_hidden()
    page.tap(".card")
    page.wait_for_function("video.currentTime > 0")
    page.tap("#player [data-mark=false]")
    page.tap("#close")
    expect(page.locator(".card .mark").first).to_have_text("False")


def test_names_stay_text(stored, visit):
    for camera in (SCRIPT, FORMULA):
        stored.event(stored.record(camera, 0), 1)
        stored.spoil(camera, 10, SCRIPT)
    stored.publish(errors={"\"'&amp;{{7*7}}": SCRIPT})
    page = visit(stored.report)
    expect(page.locator(".card b")).to_have_text([SCRIPT, FORMULA])
    expect(page.locator(".alert.grave")).to_contain_text(f"\"'&amp;{{{{7*7}}}}: {SCRIPT}")
    for key in "rr":
        page.keyboard.press(key)
    for text in (exported(page), (stored.report / "events.csv").read_text(encoding="utf-8-sig")):
        rows = list(csv.DictReader(text.splitlines()))
        assert [row["camera"] for row in rows] == [SCRIPT, "'=1+1"]
        assert rows[1]["file"].startswith("'=")
    page.locator("[data-kind=damaged] a").first.click()
    expect(page.locator("article:visible h2")).to_have_text([SCRIPT])
    assert page.locator("img[src=x]").count() == 0


def test_nights_link_to_each_other_and_a_quiet_one_says_how_much_was_seen(stored, visit):
    event = stored.event(stored.record("gate", 0), 1)
    stored.publish()
    stored.record("gate", DAY_S)
    stored.publish(30)
    page = visit(stored.report)
    expect(page.locator("#events")).to_contain_text("Nothing unusual in the 10 s judged.")
    expect(page.locator(".alert")).to_have_count(0)
    page.select_option("#nights", label="Sat 14 Jun 2025, 22:00:00 to 22:00:10 (1 event)")
    expect(page.locator(".card")).to_have_attribute("data-id", event)
    page.wait_for_function("video.currentTime > 0")
    page.select_option("#nights", label="The latest report")
    expect(page.locator("h1")).to_contain_text("Sun 15 Jun")


def test_200_cameras_and_5000_events_open_at_once(night, stored, visit):
    report = ReportFolder(night.store).read()
    camera, event = report.cameras[0], report.events[0]
    report.cameras = [camera.model_copy(update={"name": f"camera {n}"}) for n in range(200)]
    report.events = [
        event.model_copy(update={"id": f"e{n}", "camera": f"camera {n % 200}"}) for n in range(5000)
    ]
    shutil.copytree(night.report / "media", stored.report / "media")
    ReportFolder(stored.store).show(report)
    page, seconds = visit(stored.report), []
    for _ in range(3):  # The best of three, since other work may be sharing the machine.
        started = time.monotonic()
        page.reload()
        page.wait_for_function("document.querySelector('.card img').naturalWidth > 0")
        seconds.append(time.monotonic() - started)
    assert min(seconds) < 2
    expect(page.locator("#shown-count")).to_have_text("5,000")
    at_first = len(listed(page))
    page.locator(".card").last.scroll_into_view_if_needed()
    expect(page.locator(".card").nth(at_first)).to_be_attached()
    assert at_first < 200


def test_recurring_events_are_folded_into_groups_below_the_ones_to_review(stored, visit):
    file = stored.record("gate", 0)
    anomaly = stored.event(file, 0, score=1.5)
    cyclists = [stored.event(file, at_s, 1, 9 - at_s, "recurring", "fast") for at_s in (2, 4, 6)]
    stored.event(file, 8, 1, 2, "recurring", "stopped")
    stored.publish()
    page = visit(stored.report)
    assert listed(page) == [anomaly]
    expect(page.locator("#reviewed")).to_have_text("0 of 1")
    page.get_by_text("4 in 2 groups").click()
    expect(page.locator("#groups .score")).to_have_text(["3 alike", "1 alike"])
    page.locator("#groups .card").first.click()
    expect(page.locator("#groups .card")).to_have_count(0)
    assert listed(page) == cyclists
