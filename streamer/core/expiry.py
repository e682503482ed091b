"""Which conversations have idled too long, by the stream's own time: downtime and backlog expire nothing."""

import math
from itertools import islice, repeat
from statistics import median_low

_WITNESSES = 15
_MIN_WITNESSES = 3
_SWEEPS_PER_IDLE_PERIOD = 16
_WIDEST_ZONE_SECONDS = 86400  # A local time that is taken for UTC can be this far ahead.


def believed(time: float | None, present: float) -> float | None:
    """A time in the future would hold its conversation for ever, and several would expire all the others."""
    if time is None or time > present + _WIDEST_ZONE_SECONDS:
        return None
    return min(time, present)


class Expiry:
    """The stream's time is the median time of the latest few conversations, so one wild clock cannot move it.

    To go on from an earlier run, set `now` and `last_active`.
    """

    def __init__(self, idle_seconds: float) -> None:
        self.idle_seconds = idle_seconds
        self.now = -math.inf
        self.last_active: dict[str, float] = {}
        self._witnesses: dict[str, float] = {}
        self._next_sweep = -math.inf

    def touch(self, times: dict[str, float | None], present: float) -> None:
        """Note that these conversations were active, each at its latest message's time if it has one."""
        known = [time for time in times.values() if time is not None]
        if known and max(known) > present:
            self.touch({key: believed(time, present) for key, time in times.items()}, present)
            return
        if not known:
            self.last_active.update(zip(times, repeat(self.now)))
            return
        if max(known) - min(known) <= self.idle_seconds:
            self._touch_together(times)
            return
        # Some of them may have idled out before the others began.
        for key, time in times.items():
            self._touch_together({key: time})

    @property
    def due(self) -> bool:
        return self.now > self._next_sweep

    def sweep(self, as_of: float | None = None) -> list[str]:
        """The conversations to forget, now or as of an earlier time in the stream.

        Most calls do no work, so one may outlive its limit by a sixteenth.
        """
        if not self.due:
            return []
        now = self.now if as_of is None else as_of
        self._next_sweep = now + self.idle_seconds / _SWEEPS_PER_IDLE_PERIOD
        cutoff = now - self.idle_seconds
        expired = [key for key, time in self.last_active.items() if time < cutoff]
        for key in expired:
            del self.last_active[key]
        return expired

    def _touch_together(self, times: dict[str, float | None]) -> None:
        timed = ((key, time) for key, time in reversed(times.items()) if time is not None)
        latest = dict(islice(timed, _WITNESSES))
        older = ((key, time) for key, time in self._witnesses.items() if key not in latest)
        self._witnesses = latest | dict(islice(older, _WITNESSES - len(latest)))
        if len(self._witnesses) >= _MIN_WITNESSES:
            started, self.now = self.now > -math.inf, max(self.now, median_low(self._witnesses.values()))
            if not started:
                self.last_active = {key: max(time, self.now) for key, time in self.last_active.items()}
        now = self.now
        self.last_active.update({key: time if time and time > now else now for key, time in times.items()})
