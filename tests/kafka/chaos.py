"""Workers under seeded faults, checked against `streamer annotate`: python -m tests.kafka.chaos [FILE ...]

The seed fixes the traffic and the faults' order. Where in the work each fault lands is up to the machine.
"""

import argparse
import json
import math
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

from confluent_kafka import KafkaException

from streamer.kafka.headers import PLACE
from tests.broker import LocalBroker, LocalCluster
from tests.kafka import faulty
from tests.kafka.forked import Forked
from tests.kafka.rig import Rig, by_conversation, home_of, wait_for
from tests.support import corpus_chats, parse_jsonl, streamer, write_jsonl
from tests.traffic import interleave, read_chats

PARTITIONS = 6
SESSION_SECONDS, TRANSACTION_SECONDS = 1.2, 1.5
MESSAGES_A_FAULT = 50
WORKER_FAULTS = (
    *(f"kill {point}" for point in ("at random", *faulty.POINTS)),
    *(f"freeze {point}" for point in ("at random", *faulty.POINTS)),
    "join",
    "leave",
)
# With three brokers, the one that leads this topic's first partition is killed. Each coordinator's topic has only one.
LEADERS = {
    "fail input leader": lambda rig: rig.input,
    "fail output leader": lambda rig: rig.output,
    "fail state leader": lambda rig: rig.state,
    "fail group coordinator": lambda _: "__consumer_offsets",
    "fail transaction coordinator": lambda _: "__transaction_state",
}
_NEVER_EXPIRE = ("--expire-after", "99999d")
_STALL_SECONDS = 180
_SEGMENT_MS = 30_000


class Chaos:
    def __init__(self, broker, rig, seed, flaw="none", workers=3):
        self.broker, self.rig, self.flaw = broker, rig, flaw
        self.random = random.Random(seed)
        self.trap = rig.folder / "trap"
        self.junk = self.struck = self.sent = 0
        rig.create(partitions=PARTITIONS)
        self.workers = []
        self.reviver, self.revival = ThreadPoolExecutor(1), None
        for _ in range(workers):
            self.join()

    def run(self, events, faults, report=print, seconds=math.inf):
        """Send the events while the faults strike, for at most so long, and count what differs from a file's output."""
        stalls = 0
        with self.reviver:
            try:
                self.strike_all(events, faults, report, time.monotonic() + seconds)
            except Exception:  # Whatever ended the run, what was published until then must be right.
                stalls = 1
                for worker in self.workers:
                    worker.process.send_signal(signal.SIGUSR1)
                report(f"stalled after {self.struck} faults\n{traceback.format_exc()}")
        return {"stalls": stalls} | self.compare(events[: self.sent])

    def strike_all(self, events, faults, report, deadline):
        cuts = [len(events) * number // (len(faults) + 1) for number in range(len(faults) + 2)]
        first, *shares = (events[start:end] for start, end in pairwise(cuts))
        self.send(first)
        self.settle()
        # So that state is restored from a compacted topic, as in a long-lived pipeline, and takes no longer each time.
        self.rig.alter(self.rig.state, "segment.ms", _SEGMENT_MS)
        with ThreadPoolExecutor(1) as feeder:
            for fault, share in zip(faults, shares, strict=True):
                if time.monotonic() > deadline:
                    break
                self.struck += 1
                report(f"{self.struck:4} {fault}")
                self.strike(fault, lambda share=share: feeder.submit(self.send, share)).result()
                self.catch_up(self.rig.input)  # Re-keyed records may still be on their way when the next one strikes.
        self.settle()

    def send(self, events):
        """Each conversation keeps to one route, so that its order is known: murmur2, CRC32, or no key."""
        routed = [[] for _ in range(PARTITIONS)]
        for event in events:
            key = event["conversation_id"].encode()
            route, crc32 = key[-1] % 4, zlib.crc32(key) % PARTITIONS
            partition = home_of(event["conversation_id"], PARTITIONS) if route > 1 else crc32
            routed[partition].append((key if route else None, json.dumps(event, ensure_ascii=False).encode()))
        for partition, records in enumerate(routed):
            self.rig.send_raw(*records, (None, b"junk"), partition=partition)
            self.junk += 1
        self.sent += len(events)

    def strike(self, fault, feed):
        if fault in LEADERS:
            return self.fail_over(LEADERS[fault](self.rig), feed)
        action, _, point = fault.partition(" ")
        number = signal.SIGKILL if action == "kill" else signal.SIGSTOP
        delay, choice = self.random.uniform(0, 0.2), self.random.random()
        frozen_seconds = self.random.uniform(SESSION_SECONDS + 0.1, TRANSACTION_SECONDS + 0.7)
        if point in faulty.POINTS:
            faulty.set_trap(self.trap, point, number)
            feeding = feed()
            target = wait_for(lambda: faulty.victim(self.trap, self.workers), "a worker to spring the trap")
        else:
            feeding = feed()
            time.sleep(delay)
            target = self.workers[int(choice * len(self.workers))]
            if point == "at random":
                target.process.send_signal(number)
        if action == "freeze":
            time.sleep(frozen_seconds)
            target.process.send_signal(signal.SIGCONT)
        elif action == "restart":
            feeding.result()
            # One that has never reached a broker takes its absence for a wrong address, and stops.
            wait_for(lambda: all(worker.events("started") for worker in self.workers), "the workers to start")
            self.broker.stop()
            self.rig.drop_producer()
            self.broker.start()
        elif action == "join":
            self.join()
        else:
            target.kill() if action == "kill" else target.ready().stop()
            self.workers.remove(target)  # Only now, so that one that will not stop is asked for its stack.
            if action == "kill" or len(self.workers) < 2:
                self.join()
        return feeding

    def fail_over(self, topic, feed):
        """Kill a leader while a worker is held in mid-commit. The others must catch up before it comes back."""
        if self.revival:
            self.revival.result()
        wait_for(self.is_replicated, "every replica to be in step", _STALL_SECONDS, pause=0.5)
        node = self.broker.nodes[self.rig.leader_of(topic)]
        faulty.set_trap(self.trap, self.random.choice(faulty.POINTS), signal.SIGSTOP)
        feeding = feed()
        held = wait_for(lambda: faulty.victim(self.trap, self.workers), "a worker to spring the trap")
        feeding.result()
        node.stop()
        held.process.send_signal(signal.SIGCONT)
        self.rig.drop_producer()
        self.settle()
        self.revival = self.reviver.submit(node.start)  # The next faults strike meanwhile.
        return feeding

    def is_replicated(self):
        with suppress(KafkaException):
            topics = self.rig.admin.list_topics(timeout=5).topics.values()
            return all(len(one.isrs) == len(one.replicas) for topic in topics for one in topic.partitions.values())

    def join(self):
        worker = self.rig.start(
            "--batch-size",
            "100",
            "--commit-interval-ms",
            "150",
            *_NEVER_EXPIRE,
            program=(self.trap, self.flaw),
            launch=Forked,
            session_timeout_ms=round(SESSION_SECONDS * 1000),
            heartbeat_interval_ms=200,
            fetch_wait_max_ms=200,
            transaction_timeout_ms=round(TRANSACTION_SECONDS * 1000),
        )
        self.workers.append(worker)

    def settle(self):
        self.catch_up(self.rig.input)
        self.catch_up(self.rig.rekey)

    def catch_up(self, topic):
        """Wait until all that the topic holds by now has been committed."""
        cluster, ends = self.rig.cluster, {}

        def is_read():
            for worker in self.workers:
                status = worker.process.poll()
                assert status is None, f"{worker.log.name} ends with status {status}:\n{worker.log.read_text()[-3000:]}"
            with suppress(KafkaException):
                ends.update(ends or cluster.high_watermarks(topic, range(PARTITIONS)))
                committed = cluster.committed(self.rig.names.group, topic, PARTITIONS)
                return all(committed.get(number, 0) >= end for number, end in ends.items())

        wait_for(is_read, f"the workers to catch up with {topic}", _STALL_SECONDS, pause=0.15)

    def compare(self, events):
        done = streamer("annotate", write_jsonl(self.rig.folder / "sent.jsonl", events), *_NEVER_EXPIRE)
        assert done.returncode == 0, done.stderr
        expected, seen = parse_jsonl(done.stdout), self.rig.annotated(0)
        copies = Counter(event["serial"] for event in seen)
        serials = ([event["serial"] for event in chat] for chat in by_conversation(seen).values())
        places = [dict(record.headers)[PLACE] for record in self.rig.read(self.rig.rejects)]
        return {
            "lost": sum(event["serial"] not in copies for event in events),
            "doubled": copies.total() - len(copies),
            "conversations out of order": sum(chat != sorted(chat) for chat in serials),
            "annotated differently": sum(event != expected[event["serial"]] for event in seen),
            "rejects lost": self.junk - len(set(places)),
            "rejects doubled": len(places) - len(set(places)),
        }


def traffic(chats, messages, seed):
    events = islice(interleave(chats, min(messages // 30, 2000), seed), messages)
    return [event | {"serial": serial} for serial, event in enumerate(events)]


def schedule(count, broker_faults, every, seed):
    """Faults come in shuffled rounds, so that joins and leaves balance. Each `every`th strikes a broker."""
    generator = random.Random(seed)

    def rounds(kinds):
        while True:
            yield from generator.sample([*kinds], len(kinds))

    of_workers, of_brokers = rounds(WORKER_FAULTS), rounds(broker_faults)
    return [next(of_workers if number % every else of_brokers) for number in range(1, count + 1)]


def keep_logs(folder, broker):
    kept = Path(tempfile.mkdtemp(prefix="streamer-chaos-"))
    for log in folder.glob("*.log"):
        shutil.copy(log, kept)
    for number, node in getattr(broker, "nodes", {1: broker}).items():
        for log in node.logs:
            shutil.copy(log, kept / f"node-{number}-{log.name}")
    return kept


def report(line):
    print(time.strftime("%H:%M:%S"), line, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", metavar="FILE", help="chats to copy (default: the project's corpus)")
    parser.add_argument("--messages", type=int, help=f"(default: {MESSAGES_A_FAULT} for each fault)")
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--broker-every", type=int, default=40, metavar="N", help="each Nth fault strikes a broker")
    parser.add_argument("--minutes", type=float, default=math.inf, help="strike no more faults after this long")
    parser.add_argument("--brokers", type=int, choices=(1, 3), default=3, help="one is restarted; three fail over")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--flaw", choices=faulty.FLAWS, default="none", help="turn a safeguard off, to see it fail")
    options = parser.parse_args()
    messages = options.messages or MESSAGES_A_FAULT * options.faults
    events = traffic(read_chats(options.files) or corpus_chats(200), messages, options.seed)
    cluster, broker_faults = (LocalCluster, LEADERS) if options.brokers == 3 else (LocalBroker, ["restart broker"])
    faults = schedule(options.faults, broker_faults, options.broker_every, options.seed)
    with (
        tempfile.TemporaryDirectory() as folder,
        cluster() as broker,
        Rig(broker.address, Path(folder), patience=600) as rig,
    ):
        chaos = Chaos(broker, rig, options.seed, options.flaw)
        harm = None
        try:
            harm = chaos.run(events, faults, report, 60 * options.minutes)
        finally:
            if harm is None or any(harm.values()):
                report(f"the workers' and brokers' logs are in {keep_logs(rig.folder, broker)}")
        written = len(rig.read(rig.output, isolation="read_uncommitted"))
    report(f"{chaos.sent:,} messages, {chaos.struck} faults; {written:,} records written, counting aborted ones")
    for kind, count in harm.items():
        print(f"{kind:28}{count:8,}")
    return int(any(harm.values()))


if __name__ == "__main__":
    sys.exit(main())
