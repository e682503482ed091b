"""Why msgspec: reading and writing an annotated event as MessagePack, beside the msgpack package."""

import msgpack
import msgspec

from benchmarks.timing import rate
from streamer import Annotator
from streamer.samples import DEMO
from training.markdown import print_table


def main() -> None:
    events = Annotator().annotate_batch(map(msgspec.json.decode, DEMO.read_bytes().splitlines()))
    packed = [msgspec.msgpack.encode(event) for event in events] * 500
    encode, pack = msgspec.msgpack.Encoder().encode, msgpack.Packer().pack
    rates = {
        "msgspec": rate(lambda: [encode(msgspec.msgpack.decode(one)) for one in packed], len(packed)),
        "msgpack": rate(lambda: [pack(msgpack.unpackb(one)) for one in packed], len(packed)),
    }
    rows = ([name, f"{speed:,.0f}", f"{speed / rates['msgpack']:.1f}×"] for name, speed in rates.items())
    print_table(["Read and written", "Events a CPU second", "Ratio"], rows)


if __name__ == "__main__":
    main()
