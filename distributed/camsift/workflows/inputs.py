"""Opens the archive, the output and the cameras that the settings name, and refuses likely mistakes."""

from difflib import get_close_matches

from camsift.archive.discovery import Archive, discover
from camsift.errors import UsageError
from camsift.settings import Settings
from camsift.stages.learn.choose_sample import is_named_normal
from camsift.stages.source import Source
from camsift.store.layout import FOLDERS, Store
from camsift.store.ledger import read_ledger
from camsift.store.location import Location
from camsift.workflows.camera_run import CameraRun

RAY_WORKING_FOLDER = "/runtime_resources/working_dir_files/"


def open_archive(settings: Settings) -> tuple[Archive, Location]:
    archive, out = places_of(settings)
    return discover(archive, settings.archive, exclude=[] if out.contains(archive) else [out]), out


def out_of(settings: Settings) -> Location:
    if not settings.run.archive or not settings.run.out:
        raise UsageError("Give an archive and --out, as arguments or under [run] in the settings file.")
    return Location.parse(settings.run.out)


def places_of(settings: Settings) -> tuple[Location, Location]:
    """The locations of the archive and the results."""
    out, archive = out_of(settings), Location.parse(settings.run.archive or "")
    for what, place in (("The archive", archive), ("--out", out)):
        if RAY_WORKING_FOLDER in place.url and not place.is_remote:
            raise UsageError(
                f"{what} {place} lies in Ray's working folder, which is copied to each node and deleted "
                "after the job. Give an s3:// address, or an absolute path that every node mounts."
            )
    if archive.contains(out):
        raise UsageError(f"--out {out} lies in the archive, which camsift never writes to. Choose another.")
    if any((out / folder).contains(archive) for folder in FOLDERS):
        raise UsageError(f"The archive {archive} lies among camsift's own results. Choose another --out.")
    return archive.reached(), out.reached()


def cameras_of(archive: Archive, whole: Archive, store: Store, settings: Settings) -> list[CameraRun]:
    cameras = {}
    for name in whole.cameras:
        own = settings.of(name)
        source = Source(archive.root, settings.archive, own.vision, settings.run.stall_s)
        cameras[name] = CameraRun(store.camera(name), own, source, [], [])
    for recording in whole.recordings:
        cameras[recording.camera].everything.append(recording)
    for recording in archive.recordings:
        cameras[recording.camera].recordings.append(recording)
    for recording, why in archive.unreadable:
        cameras[recording.camera].unreadable.append((recording, why))
    return [cameras[name] for name in archive.cameras]


def refuse_unmatched_settings(settings: Settings, archive: Archive, store: Store) -> None:
    known = sorted({*archive.cameras, *store.cameras()})
    for name in settings.cameras.keys() - set(known):
        close = get_close_matches(name, known, n=1, cutoff=0)
        raise UsageError(
            f"The settings have [cameras.{name}], but there is no such camera. Did you mean {close[0]}?"
        )
    for name in archive.cameras:
        own = settings.of(name)
        if not own.synthesis.normal:
            continue
        # The recorder may have deleted the files since.
        files = [*(r.file for r in archive.recordings if r.camera == name), *read_ledger(store.camera(name))]
        if not any(is_named_normal(file, own) for file in files):
            raise UsageError(
                f"synthesis.normal matches no file of {name}. Set it under [cameras.NAME.synthesis]."
            )
