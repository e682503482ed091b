"""Build the default model: tune the word vectors, then train the network."""

import argparse
import gc
from dataclasses import replace
from pathlib import Path
from random import Random

from opencc import OpenCC

from streamer.core.acts import ACTS
from streamer.core.kernels.jit import Array
from streamer.core.state import DEFAULT_WINDOW
from streamer.files.atomic import replacing
from streamer.learning.labels import LabelledChat
from streamer.models import model_from, model_path
from streamer.models.compiled.alphabet import build_alphabet
from streamer.models.compiled.fitting import rehearsal
from streamer.models.compiled.fitting.augment import is_chinese
from streamer.models.compiled.fitting.trainer import Course, Schedule, blank_model, fit
from streamer.models.file import ModelFile
from training.default import sources
from training.default.committee import voted
from training.default.group_chats import group_chats
from training.default.word_vectors.table import tuned_words

MEMBER = Schedule(epochs=8, crossed_share=0.2)
STUDENT = Schedule(
    epochs=7, ngram_dropout=0.15, rarity_dropout=1e-4, hidden_dropout=0.05, min_count=6, crossed_share=0.5
)

# Chosen on the study halves of the measuring sets. Real chats are harder than those learned from.
TUNING = {
    "act_temperature": 1.45,
    "link_temperature": 1.58,
    "sentence_weight": 0.5,
    "recency": 1.6,
    "waits_above": 0.3,
    "settles_above": 0.55,
    "also_settles_above": 0.95,
    "completes_above": 0.4,
    "settled_below": 0.07,
    "least_trust": 0.1,
    "most_trust": 0.8,
}

_FOLDS, _MEMBERS, _SCRAMBLED_COPIES = 4, 5, 3
_PRACTICE_PAIRS = 600  # In each language.


def _set_aside_pairs(chats: list[LabelledChat]) -> tuple[list[LabelledChat], list[LabelledChat]]:
    """The rest, and some bare pairs for the model to carry. The word vectors are not tuned on those."""
    pairs = [at for at, chat in enumerate(chats) if ".pairs/" in chat[0].event.conversation_id]
    languages = ([at for at in pairs if bool(is_chinese(chats[at][0].event.text)) is zh] for zh in (False, True))
    aside = {at for language in languages for at in language[:_PRACTICE_PAIRS]}
    return [chat for at, chat in enumerate(chats) if at not in aside], [chats[at] for at in sorted(aside)]


def trained(courses: list[Course], alphabet: Array, carried: dict[str, Array]) -> ModelFile:
    """A committee learns from the courses, and one model then learns from those and from the committee's votes."""

    def fitted(lessons: list[Course], schedule: Schedule, seed: int) -> ModelFile:
        blank = blank_model(ACTS, DEFAULT_WINDOW, seed, alphabet)
        return fit(replace(blank, arrays=blank.arrays | carried), lessons, schedule, seed=seed, label="default")

    members, random = [model_from(fitted(courses, MEMBER, seed)) for seed in range(1, _MEMBERS + 1)], Random(0)
    votes = [
        Course(voted(members, chats, _SCRAMBLED_COPIES * len(chats), random), vectors)
        for chats, vectors in courses[:_FOLDS]
    ]
    student = fitted(courses + votes + courses[_FOLDS:] * 2, STUDENT, seed=0)  # Or the votes would drown the last.
    return replace(student, metadata=student.metadata | TUNING)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=model_path("default"))
    parser.add_argument("--work", type=Path, default=Path("build/words"), help="keeps what the encoder has read")
    options = parser.parse_args()
    gc.disable()  # The labels stay alive to the end, and make no cycles.

    chats, practice = _set_aside_pairs(sources.service_chats())
    folds, alphabet = [chats[number::_FOLDS] for number in range(_FOLDS)], build_alphabet(OpenCC("t2s").convert)
    others = sources.irc_threads() + sources.irc_channel() + group_chats()
    words = tuned_words(folds, alphabet, options.work)
    courses = [*map(Course, folds, words.without_fold), Course(practice + others)]
    model = trained(courses, alphabet, words.arrays | {"rehearsal": rehearsal.packed(practice)})
    with replacing(options.output) as file:
        model.write(file)
    print(f"Wrote {model.name} to {options.output}, from {sum(map(len, chats + practice + others)):,} messages")


if __name__ == "__main__":
    main()
