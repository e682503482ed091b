"""A new group that can read none of its first records has the wrong settings, and must not reject a whole topic."""

import time
from collections.abc import Callable

from streamer.core.errors import StreamerError
from streamer.kafka.account import Account

FIRST_RECORDS = 100
_WAIT_SECONDS = 2


class FirstRecordsCheck:
    """`others_have_read` says whether the group has offsets that this worker did not commit."""

    def __init__(self, waived: bool, others_have_read: Callable[[], bool]) -> None:
        self.in_doubt = not waived and not others_have_read()
        self._others_have_read = others_have_read
        self._rejected_earlier = 0
        self._deadline: float | None = None

    def holds_back(self, account: Account) -> bool:
        """Whether the batch should wait a moment for more, so that an unreadable backlog stays wholly uncommitted.

        Once the answer is no, the batch is taken to be on its way. Raises `StreamerError` if it is time to stop.
        """
        leading = len(account.rejections) if account.leading_rejections is None else account.leading_rejections
        if self._rejected_earlier + leading >= FIRST_RECORDS:
            if self._others_have_read():
                self.in_doubt = False
                return False
            place, cause = account.rejections[0]
            raise StreamerError(
                f"the first {FIRST_RECORDS} records were all rejected ({place}: {cause}): check --input and --format,"
                " or go on regardless with --accept-rejects"
            )
        self.in_doubt = account.leading_rejections is None
        if self.in_doubt and leading:
            self._deadline = self._deadline or time.monotonic() + _WAIT_SECONDS
            if time.monotonic() < self._deadline:
                return True
            self._rejected_earlier += leading
        return False
