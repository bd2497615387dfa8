"""The queue that trainers take jobs from. It is an actor on the driver's node, and outlives them."""

from camsift.errors import CamsiftError

type Ended = list[tuple[int, CamsiftError | None]]


class TrainingQueue:
    def __init__(self) -> None:
        self._waiting: dict[int, tuple[int, bytes]] = {}
        self._held: dict[str, tuple[int, bytes]] = {}
        self._ended: Ended = []
        self._working: set[str] = set()
        self._dismissed: set[str] = set()

    def exchange(self, new: dict[int, tuple[int, bytes]], dismissed: set[str]) -> tuple[Ended, int, set[str]]:
        """Takes numbered tasks, each with its rank in the queue.

        Gives those that have ended since, how many are waiting, and which trainers have started work.
        """
        self._waiting |= new
        self._dismissed = dismissed
        ended, self._ended = self._ended, []
        return ended, len(self._waiting), self._working

    def take(self, trainer: str) -> bytes | None:
        """The next task, or the one that it had if it has been restarted. None tells it to leave."""
        self._working.add(trainer)
        if trainer not in self._held:
            if trainer in self._dismissed or not self._waiting:
                return None
            number = min(self._waiting, key=lambda number: self._waiting[number][0])
            self._held[trainer] = number, self._waiting.pop(number)[1]
        return self._held[trainer][1]

    def finish(self, trainer: str, error: CamsiftError | None) -> None:
        """Several ranks may report one failure, and the first counts."""
        if trainer in self._held:
            self._ended.append((self._held.pop(trainer)[0], error))

    def abandon(self, trainer: str, error: CamsiftError) -> None:
        """A trainer has failed for good. If none has got to work, others would fare no better."""
        if trainer not in self._working and not self._held:
            self._ended += [(number, error) for number in self._waiting]
            self._waiting.clear()
        self.finish(trainer, error)
