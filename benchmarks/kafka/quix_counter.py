"""Quix Streams, exactly-once, with a stateful step that only counts. It runs in an environment of its own."""

import sys
from typing import Any

from quixstreams import Application


def count(event: dict[str, Any], state: Any) -> None:
    event["count"] = state.get("count", 0) + 1
    state.set("count", event["count"])


if __name__ == "__main__":
    brokers, source, output, group, batch_size, folder = sys.argv[1:]
    app = Application(
        brokers,
        consumer_group=group,
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
        commit_every=int(batch_size),
        state_dir=folder,
        loglevel="ERROR",
        # The two settings that matter most to streamer's own speed.
        consumer_extra_config={"fetch.queue.backoff.ms": 10},
        producer_extra_config={"retry.backoff.ms": 10},
    )
    app.dataframe(app.topic(source)).update(count, stateful=True).to_topic(app.topic(output))
    app.run()
