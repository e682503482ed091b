"""`streamer` with a trap in it, and on request without a safeguard: python -m tests.kafka.faulty TRAP FLAW ...

Writing "POINT SIGNAL" to the file TRAP makes the next worker that reaches that point send itself that signal.
Beside the commit's `POINTS` there is "before-restore", once a partition's offset is known.
A crash or SIGUSR1 makes a worker write its stack to its log.
"""

import faulthandler
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from confluent_kafka import Producer

from streamer.cli import main
from streamer.kafka import restore, session

POINTS = ("amid-records", "after-records", "after-offsets", "after-commit")
FLAWS = ("none", "no-restore", "no-transactions")


def program(trap, flaw="none"):
    return [sys.executable, "-m", "tests.kafka.faulty", trap, flaw]


def set_trap(trap, point, number):
    trap.with_suffix(".new").write_text(f"{point} {number.name}")
    trap.with_suffix(".new").rename(trap)


def victim(trap, workers):
    """The worker that sprang the trap, if one has. It is told only once."""
    for worker in workers:
        with suppress(FileNotFoundError):
            trap.with_suffix(f".{worker.process.pid}").unlink()
            return worker
    return None


def run(trap, flaw, arguments):
    def reach(point, first=lambda: None):
        with suppress(FileNotFoundError):
            wanted, name = trap.read_text().split()
            if wanted == point:
                first()
                trap.rename(trap.with_suffix(f".{os.getpid()}"))
                signal.raise_signal(signal.Signals[name])
                return True
        return False

    class TrappedRestorer(restore.Restorer):
        def begin(self, committed):
            self.is_oblivious = reach("before-restore")
            super().begin(committed)

        def advance(self, wait_seconds):
            """After the trap it finishes in one step, and so before it can hear from the group."""
            while not (whole := super().advance(wait_seconds)) and self.is_oblivious:
                pass
            return whole

    class Trapped(Producer):
        def __init__(self, config):
            if flaw == "no-transactions":
                config = {name: value for name, value in config.items() if not name.startswith("transaction")}
            super().__init__(config)
            self.sent = 0

        def reach(self, point):
            if self.sent:
                reach(point, first=lambda: self.flush(10))

        def init_transactions(self, timeout):
            if flaw != "no-transactions":
                super().init_transactions(timeout)

        def begin_transaction(self):
            self.sent = 0
            if flaw != "no-transactions":
                super().begin_transaction()

        def produce(self, topic, *record):
            super().produce(topic, *record)
            self.sent += topic.endswith("-out")
            if self.sent == 1:
                self.reach("amid-records")

        def send_offsets_to_transaction(self, *arguments):
            self.reach("after-records")
            super().send_offsets_to_transaction(*arguments)
            self.reach("after-offsets")

        def commit_transaction(self, timeout):
            super().commit_transaction(timeout)
            self.reach("after-commit")

    def commit_at_least_once(transaction, offsets, credentials):
        transaction.send()
        producer, consumer = transaction._producer, credentials.__self__._consumer
        producer.flush(10)
        producer.reach("after-records")
        consumer.commit(offsets=offsets, asynchronous=False)
        producer.reach("after-offsets")
        producer.reach("after-commit")

    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1)
    session.Producer, session.Restorer = Trapped, TrappedRestorer
    if flaw == "no-transactions":
        session.Transaction.commit = commit_at_least_once
    if flaw == "no-restore":
        apply = restore.Restorer._apply
        restore.Restorer._apply = lambda self, record, into: None if record.key() else apply(self, record, into)
    # A flawed worker would notice that its state and offsets disagree, and stop before it could do harm.
    return main([*arguments, *(["--accept-gap"] if flaw != "none" else [])])


if __name__ == "__main__":
    sys.exit(run(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]))
