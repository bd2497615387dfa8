"""MLflow's UI, on a store that has caught up with the results."""

from contextlib import ExitStack, suppress

from camsift.errors import CamsiftError
from camsift.mlflow_log.address import tracking_address
from camsift.mlflow_log.ui import serve
from camsift.store.layout import Store
from camsift.store.location import Location
from camsift.store.lock import exclusive


def open_ui(out: Location, tracking_uri: str | None, port: int) -> None:
    """Serves MLflow's UI on loopback until interrupted, and prints where."""
    store, address = Store.open(out), tracking_address(out, tracking_uri)

    def catch_up() -> str | None:
        from camsift.mlflow_log.sync import experiment_of, sync  # MLflow is slow to load

        with ExitStack() as held:
            is_free = False
            # A run that holds the lock will log everything as it ends.
            with suppress(CamsiftError):
                held.enter_context(exclusive(out))
                is_free = True
            try:
                if is_free:
                    sync(store, address)
                return experiment_of(store, address)
            except Exception as error:
                raise CamsiftError(address.outage(error)) from None

    serve(address, port, catch_up)
