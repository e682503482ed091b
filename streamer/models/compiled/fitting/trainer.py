"""Fit a compiled model to labelled chats, from nothing or from another model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np

from streamer.core.kernels.jit import Array, aligned_zeros
from streamer.learning.labels import LabelledChat
from streamer.models.compiled.alphabet import build_alphabet
from streamer.models.compiled.architecture import ARCHITECTURE, LAYERS, NO_REHEARSAL, NO_WORDS, UNTUNED, WORD_ARRAYS
from streamer.models.compiled.fitting.augment import augment
from streamer.models.compiled.fitting.crossing import Crossing
from streamer.models.compiled.fitting.dataset import Dataset, build_dataset
from streamer.models.compiled.fitting.kernels.learning import (
    LESSONS_SHAPE,
    NOTES_SHAPE,
    RATES,
    TRAINING_WORK,
    adamw,
    learn,
)
from streamer.models.compiled.fitting.vocabulary import grow_vocabulary
from streamer.models.compiled.model import new_parameters
from streamer.models.compiled.network import WEIGHTS
from streamer.models.compiled.ngrams import Lexicon, build_index
from streamer.models.compiled.topics import Words, words_from
from streamer.models.compiled.vector import WIDTH
from streamer.models.file import ModelFile


@dataclass(frozen=True)
class Schedule:
    """How long and how boldly to learn. Both rates fall in a straight line to zero."""

    epochs: int = 12
    batch_messages: int = 128
    rate: float = 0.003
    weight_decay: float = 0.05
    embedding_rate: float = 0.03
    embedding_caution: float = 1e-4  # Adagrad's first sum of squares, which keeps rare n-grams' steps small.
    ngram_dropout: float = 0.3
    rarity_dropout: float = 2e-4  # The n-gram of rank r is kept with probability 1 / (1 + r × this).
    hidden_dropout: float = 0.1
    min_count: int = 2
    crossed_share: float = 0.0  # Of the chats' question-answer pairs, how many are crossed anew in each epoch.


class Course(NamedTuple):
    """Chats, and the word vectors to read them with: ones that were not tuned on them, or else the model's own."""

    chats: Sequence[LabelledChat]
    word_vectors: Array | None = None


def blank_model(acts: Sequence[str], window: int, seed: int, alphabet: Array | None = None) -> ModelFile:
    """A model with random layers and no vocabulary."""
    random = np.random.default_rng(seed)
    spread = dict.fromkeys(LAYERS, WIDTH ** (-0.5)) | {"cues": 0.02, "affinity": 0.02}
    arrays = {name: random.normal(0, size, WEIGHTS[name].shape).astype(np.float32) for name, size in spread.items()}
    arrays["alphabet"] = build_alphabet() if alphabet is None else alphabet
    arrays["keys"], arrays["vectors"] = np.zeros(1, np.uint32), np.zeros((1, WIDTH), np.int8)
    metadata = {"architecture": ARCHITECTURE, "acts": list(acts), "window": window, "scale": 1.0}
    return ModelFile("compiled", "blank", UNTUNED | metadata, NO_WORDS | NO_REHEARSAL | arrays)


class Trainer:
    """A model's weights at full precision, and the optimisers' state."""

    def __init__(self, start: ModelFile, chats: Sequence[LabelledChat], schedule: Schedule, seed: int) -> None:
        self._start, self._schedule, self._steps = start, schedule, 0
        self._acts, self._window = start.metadata["acts"], start.metadata["window"]
        self.parameters = new_parameters(start.metadata | {"act_temperature": 1, "link_temperature": 1})
        for name in LAYERS:
            self.parameters["weights"][name] = start.arrays[name]
        self.gradients = aligned_zeros((1,), WEIGHTS)
        self.flat_weights = self.parameters.view(np.float32)[: WEIGHTS.itemsize // 4]
        self._moments = np.zeros((2, len(self.flat_weights)), np.float32)
        self._keys = start.arrays["keys"]
        self._keys = grow_vocabulary(self._keys, self._new_lexicon(), self.dataset(chats), schedule.min_count)
        self.lexicon = self._new_lexicon()
        self._squares = np.full(len(self._keys), schedule.embedding_caution, np.float32)
        self._scratch = aligned_zeros((1,), TRAINING_WORK), aligned_zeros(*NOTES_SHAPE), aligned_zeros(*LESSONS_SHAPE)
        self._scratch[0]["random"] = seed % 2**64

    def _new_lexicon(self) -> Lexicon:
        known, vectors = self._start.arrays["vectors"], aligned_zeros((len(self._keys), WIDTH), np.float32)
        vectors[: len(known)] = known * np.float32(self._start.metadata["scale"])
        return Lexicon(self._start.arrays["alphabet"].copy(), build_index(self._keys), vectors, 1.0)

    def dataset(self, chats: Sequence[LabelledChat]) -> Dataset:
        return build_dataset(chats, self._acts, self._window)

    def words(self, vectors: Array | None = None) -> Words:
        keys, kinds, own = (self._start.arrays[name] for name in WORD_ARRAYS)
        return words_from(keys, kinds, own if vectors is None else vectors)

    def accumulate(self, data: Dataset, excerpts: Array, words: Words, pace: float) -> float:
        """Add the excerpts' gradients and return their loss. Embeddings move at once, at `pace` times their rate."""
        schedule = self._schedule
        dropouts = schedule.ngram_dropout, schedule.rarity_dropout, schedule.hidden_dropout
        rates = np.array([(schedule.embedding_rate * pace, *dropouts)], RATES)
        return learn(
            self.parameters, self.gradients, self.lexicon, words, self._squares,
            excerpts, data.arrivals, data.codes, data.targets, rates, *self._scratch,
        )  # fmt: skip

    def run_epoch(self, courses: Sequence[tuple[Dataset, Words]], epoch: int, random: Random) -> None:
        schedule, batches = self._schedule, []
        for data, words in courses:
            shuffled = data.excerpts[random.sample(range(len(data.excerpts)), len(data.excerpts))]
            count = max(1, min(len(shuffled), len(data.arrivals) // schedule.batch_messages))
            batches += [(data, excerpts, words) for excerpts in np.array_split(shuffled, count)]
        random.shuffle(batches)
        for number, batch in enumerate(batches):
            pace = 1 - (epoch + number / len(batches)) / schedule.epochs
            self.accumulate(*batch, pace)
            self._steps += 1
            gradients, (means, squares) = self.gradients.view(np.float32), self._moments
            adamw(
                self.flat_weights, gradients, means, squares, schedule.rate * pace, schedule.weight_decay, self._steps
            )

    def model(self, label: str) -> ModelFile:
        """The model so far, with its embeddings rounded to bytes."""
        scale = float(np.abs(self.lexicon.vectors).max()) / 127 or 1.0
        arrays = {name: self.parameters["weights"][name][0].copy() for name in LAYERS}
        arrays["keys"] = self._keys
        arrays["vectors"] = np.rint(self.lexicon.vectors / scale).astype(np.int8)
        return ModelFile("compiled", label, self._start.metadata | {"scale": scale}, self._start.arrays | arrays)


def fit(
    start: ModelFile,
    courses: Sequence[Course],
    schedule: Schedule,
    *,
    seed: int = 0,
    label: str = "custom",
    on_epoch: Callable[[], object] = lambda: None,
) -> ModelFile:
    """The same start, chats, schedule and seed give the same model."""
    trainer = Trainer(start, [chat for course in courses for chat in course.chats], schedule, seed)
    prepared = [(course.chats, Crossing(course.chats), trainer.words(course.word_vectors)) for course in courses]
    random = Random(seed)
    for epoch in range(schedule.epochs):
        lessons = [
            (
                trainer.dataset(
                    [augment(chat, random) for chat in (*chats, *crossing.chats(schedule.crossed_share, random))]
                ),
                words,
            )
            for chats, crossing, words in prepared
        ]
        trainer.run_epoch(lessons, epoch, random)
        on_epoch()
    return trainer.model(label)
