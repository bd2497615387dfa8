"""Where everything lies in `--out`."""

from dataclasses import dataclass
from urllib.parse import quote, unquote

from camsift.errors import CamsiftError, UsageError
from camsift.store.commits import Output, read_json, write_json
from camsift.store.location import Location

FORMAT = 2
MARKER = "camsift-store.json"
FOLDERS = (
    "frames",
    "segments",
    "views",
    "tracks",
    "history",
    "events",
    "coverage",
    "cubes",
    "syntheses",
    "models",
    "runs",
    "work",
    "report",
)


@dataclass(frozen=True)
class Store:
    root: Location

    @classmethod
    def open(cls, root: Location) -> Store:
        marker = read_json(root / MARKER)
        if marker is None:
            raise CamsiftError(f"{root} holds no camsift results.")
        if marker["format"] > FORMAT:
            raise CamsiftError(
                f"{root} was written by a newer camsift, in format {marker['format']}. "
                f"This one reads up to format {FORMAT}: upgrade it."
            )
        return cls(root)

    @classmethod
    def create(cls, root: Location) -> Store:
        """Open it, making it first if need be."""
        if not root.is_remote and root.fs.isfile(root.url):
            raise UsageError(f"--out {root} is a file, not a folder.")
        if not (root / MARKER).exists():
            if taken := sorted(set(root.names()) & set(FOLDERS)):
                raise UsageError(
                    f"--out {root} has a `{taken[0]}` folder that is not camsift's. Choose another."
                )
            try:
                write_json(root / MARKER, {"format": FORMAT})
            except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
                raise UsageError(f"--out {root} cannot be written: {error.strerror or error}.") from None
        return cls.open(root)

    @property
    def training_runs(self) -> Location:
        """Ray Train's own records, which matter only while it runs."""
        return self.root / "work" / "ray-train"

    def log_of(self, run_id: str) -> Location:
        return self.root / "runs" / f"{run_id}.log"

    def camera(self, name: str) -> CameraStore:
        return CameraStore(self.root, name)

    def cameras(self, table: str = "coverage") -> list[str]:
        folders = (self.root / table).names()
        return sorted(unquote(name.removeprefix("camera=")) for name in folders if name.startswith("camera="))


@dataclass(frozen=True)
class CameraStore:
    root: Location
    name: str

    def folder(self, table: str) -> Location:
        return self.root / table / f"camera={quote(self.name, safe='')}"

    def table(self, table: str, key: str = "all") -> Location:
        return self.folder(table) / f"{key}.parquet"

    def work(self, stage: str) -> Location:
        return self.folder("work") / stage

    @property
    def retrain_marker(self) -> Location:
        """There from `--retrain` until all that it asked for is done."""
        return self.work("retrain")

    def output(self, stage: str, key: str) -> Output:
        return Output(self.work(stage), key)
