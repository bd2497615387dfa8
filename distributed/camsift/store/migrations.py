"""Brings a store of an older format up to date. Each step can be killed, and run again."""

from camsift.store.commits import read_json, write_json
from camsift.store.layout import FORMAT, MARKER, Store
from camsift.store.tables import EVENTS, conformed, read_table, write_table

FORMAT_1_WORK = ("lbr_spr", "bayes_cnn", "events")
"""Stages' outputs under names that nothing reads now. The models made from them are in `models`."""


def upgrade(store: Store) -> None:
    """Call with the lock held. Events of format 1 gain columns, and stand until their file is read again."""
    if read_json(store.root / MARKER)["format"] == FORMAT:
        return
    for name in store.cameras("events"):
        if (events := store.camera(name).table("events")).exists():
            write_table(events, conformed(read_table(events), EVENTS))
    for name in store.cameras("work"):
        for stage in FORMAT_1_WORK:
            store.camera(name).work(stage).remove()
    write_json(store.root / MARKER, {"format": FORMAT})
