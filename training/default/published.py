"""The trainer on two public benchmarks, as `streamer train --from none` runs it, without look-ahead."""

from streamer import Annotator
from streamer.core.decisions import Model
from streamer.learning.evaluation import evaluate, retrieval
from streamer.learning.labels import LabelledChat
from streamer.learning.records import chats_from
from streamer.models import model_from
from streamer.models.compiled.fitting.adapting import NO_START, choose_start, schedule_for, train
from training.markdown import figure, print_table
from training.public import records


def link_f1(model: Model, name: str) -> float:
    """Kummerfeld et al.'s measure over the edges of the reply graph, those of join and quit lines included.

    A message without a parent links to itself.
    """
    right = said = true = 0
    for event in filter(None, Annotator(model).annotate_batch(records(name, for_measuring=True))):
        if "labels" in event:
            parents, parent = event["labels"][0]["parents"], event["annotation"]["parent"]
            right += parent in parents if parents else parent is None
            said, true = said + 1, true + (len(parents) or 1)
    return retrieval(right, said, true).f1


def main() -> None:
    def read(name: str) -> list[LabelledChat]:
        return chats_from(records(name, for_measuring=True))

    def trained(name: str, window: int | None) -> Model:
        start = choose_start(chats := read(name), NO_START, window, seed=0)
        return model_from(train(start, chats, schedule_for(start)).model)

    links, acts = trained("irc-ubuntu", 100), trained("swda-train", None)
    rows = []
    for split in "dev", "test":
        channel = f"irc-ubuntu-{split}"
        talk = evaluate(acts, read(f"swda-{split}")).acts
        rows.append([split, figure(link_f1(links, channel)), figure(talk.accuracy if talk else None)])
    print_table(["", "irc-ubuntu link F1", "SwDA act accuracy"], rows)


if __name__ == "__main__":
    main()
