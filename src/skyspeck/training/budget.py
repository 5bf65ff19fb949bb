"""How far a run has come, by the clock or by the steps taken."""

import math
import time
from dataclasses import dataclass

LEAST_TRAINING_SHARE = 0.4  # of a budget too short for the finish that it is meant to cover


@dataclass
class Budget:
    """Either `seconds` for the whole command, or `steps`."""

    seconds: float | None
    steps: int
    started: float  # on the monotonic clock, moved back by the time that earlier sittings took
    reserve: float = 0.0  # seconds kept for the last validation and the export
    _reached: float = 0.0
    _asked: float | None = None

    @classmethod
    def of(cls, minutes: float | None, steps: float, started: float) -> Budget:
        return cls(None if minutes is None else 60 * minutes, math.ceil(steps), started)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def resume_at(self, progress: float, elapsed: float) -> None:
        self._reached, self.started = progress, self.started - elapsed

    def progress(self, steps: int) -> float:
        """From 0 to 1. What remains of the way is spread over what remains of the time."""
        if self.seconds is None:
            return min(1.0, steps / self.steps)
        now = self.elapsed
        if self._asked is not None:
            left = max(self.seconds - self.reserve, LEAST_TRAINING_SHARE * self.seconds) - self._asked
            passed = now - self._asked
            self._reached = 1.0 if passed >= left else self._reached + (1 - self._reached) * passed / left
        self._asked = now
        return self._reached
