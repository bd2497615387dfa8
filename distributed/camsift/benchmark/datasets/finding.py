"""Finds the public data sets in a folder by their layout, whatever the folders above them are called."""

from collections.abc import Iterator
from typing import TypeVar

from camsift.benchmark.datasets import avenue, shanghaitech, ucsd
from camsift.benchmark.datasets.dataset import DataSet, Place, entries

READERS = (ucsd.read, avenue.read, shanghaitech.read)
DEPTH = 3
"""Enough for a folder of downloads, each unpacked into a folder of its own."""
Folder = TypeVar("Folder", bound=Place)


def find_data_sets[Folder: Place](folder: Folder, depth: int = DEPTH) -> Iterator[tuple[Folder, DataSet]]:
    names = entries(folder)
    if names == [folder.name] and not (folder / folder.name).exists():  # A file lists itself.
        return
    if found := next(filter(None, (read(folder) for read in READERS)), None):
        yield folder, found
    elif depth:
        for name in names:
            yield from find_data_sets(folder / name, depth - 1)
