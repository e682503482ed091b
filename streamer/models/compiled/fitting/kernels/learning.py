"""Training steps. Each excerpt is run as it would be served, so the history that the model sees is its own."""

import math

import numpy as np

from streamer.core.kernels.columns import DECISION, MAX_ITEMS, TO_DECIDE
from streamer.core.kernels.jit import Array, Record, entry_point, kernel, record
from streamer.core.kernels.steps import remember
from streamer.models.compiled.choices import adopt
from streamer.models.compiled.fitting.kernels.gradients import (
    BACKWARD,
    LESSON,
    decide_back,
    embedding_gradient,
    encode_back,
)
from streamer.models.compiled.fitting.kernels.losses import act_loss, link_loss, waiting_loss
from streamer.models.compiled.memory import NOTE, describe, place
from streamer.models.compiled.network import MAX_NOTES, TRACE, decide, encode, take_note
from streamer.models.compiled.ngrams import NGRAMS, Lexicon, hash_ngrams
from streamer.models.compiled.tokens import TOKENS, tokenise
from streamer.models.compiled.topics import Words
from streamer.models.compiled.vector import WIDTH, load, multiply_add, store, total, zeros

MAX_EXCERPT = 512  # In positions.

EXCERPT = record(first="i8", end="i8", first_code="i8")
TRAINING_WORK = record(
    trace=TRACE,
    back=BACKWARD,
    tokens=TOKENS,
    decision=DECISION,
    settled=("i8", (MAX_ITEMS,)),
    confidences=("f8", (MAX_ITEMS,)),
    settled_at=("i4", (MAX_EXCERPT,)),
    random="u8",
)
RATES = record(embeddings="f4", ngram_dropout="f4", rarity_dropout="f4", hidden_dropout="f4")
NOTES_SHAPE, LESSONS_SHAPE = ((MAX_NOTES,), NOTE), ((MAX_EXCERPT,), LESSON)


@kernel
def _uniform(work: Record) -> float:
    """Knuth's 64-bit linear congruential generator: its state travels with the run, so runs repeat exactly."""
    work.random = work.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (work.random >> np.uint64(40)) / 2**24  # type: ignore[no-any-return]


@kernel
def _drop_ngrams(ngrams: Record, rates: Record, work: Record) -> None:
    """Hide n-grams: some at a rate that varies by message, and rare ones more often, as a new chat would lack them.

    Without the second, the network learns its training chats by their rare n-grams, and links suffer most.
    """
    kept, share = 0, 1 - 2 * rates.ngram_dropout * _uniform(work)
    for at in range(ngrams.known):
        row = ngrams.rows[kept] = ngrams.rows[at]
        kept += _uniform(work) * (1 + row * rates.rarity_dropout) < share
    ngrams.known = kept
    ngrams.count = max(1, round(ngrams.count * share**2))  # Divided by its root, the sum keeps its size.


@entry_point
def learn(
    model: Array,
    gradients: Array,
    lexicon: Lexicon,
    words: Words,
    squares: Array,
    excerpts: Array,
    arrivals: Array,
    codes: Array,
    targets: Array,
    rates: Array,
    workspace: Array,
    notes: Array,
    lessons: Array,
) -> float:
    """Add the excerpts' gradients to `gradients`, update the embeddings that they use, and return their loss."""
    weights, settings, d, rate, work = model[0].weights, model[0].settings, gradients[0], rates[0], workspace[0]
    trace, back, gain, loss = work.trace, work.back, 1 / (1 - rate.hidden_dropout), 0.0
    for excerpt in excerpts:
        earlier, end = 0, excerpt.first_code
        for index in range(excerpt.first, excerpt.end):
            arrival, target = arrivals[index], targets[index]
            name = codes[end : (end := end + arrival.name_length)]
            text = codes[end : (end := end + arrival.text_length)]
            lesson = lessons[arrival.position % MAX_EXCERPT]
            work.settled_at[arrival.position % MAX_EXCERPT] = target.settled_at
            store(lesson.d_meaning, zeros())
            store(lesson.d_key, zeros())
            describe(lexicon, words, name, text, work.tokens, lesson.ngrams, trace.topic, notes[0])
            place(notes[0], arrival, TO_DECIDE)
            _drop_ngrams(lesson.ngrams, rate, work)
            encode(weights, lexicon, lesson.ngrams, trace.topic, lesson.encoding)
            for at in range(WIDTH):
                lesson.encoding.meaning[at] *= gain * (_uniform(work) >= rate.hidden_dropout)
            take_note(weights, lesson.encoding, notes[0])
            decide(weights, settings, notes, earlier, trace)
            own_loss = act_loss(target, settings.act_count, trace, back) + link_loss(
                target, notes, earlier, trace, back
            )
            own_loss += waiting_loss(target, notes, earlier, work.settled_at, trace, back)
            if own_loss:
                decide_back(weights, d, settings.act_count, notes, earlier, trace, back, lessons)
                loss += own_loss
            adopt(settings, trace, notes, earlier, work.decision, work.settled, work.confidences)
            earlier = remember(notes, earlier, settings.window)
        for index in range(excerpt.first, excerpt.end):
            lesson = lessons[arrivals[index].position % MAX_EXCERPT]
            encode_back(weights, d, lesson, gain, back)
            _adagrad(lexicon, squares, lesson, back, rate.embeddings)
    return loss


@kernel
def _adagrad(lexicon: Lexicon, squares: Array, lesson: Record, back: Record, rate: float) -> None:
    """Adagrad with one sum of squared gradients for each row."""
    for at in range(lesson.ngrams.known):
        row = lesson.ngrams.rows[at]
        gradient = embedding_gradient(lexicon, row, lesson, back)
        squares[row] += total(gradient * gradient) / WIDTH
        step = -rate / math.sqrt(squares[row])
        store(lexicon.vectors[row], multiply_add(gradient, step, load(lexicon.vectors[row])))


@entry_point
def adamw(weights: Array, gradients: Array, means: Array, squares: Array, rate: float, decay: float, step: int) -> None:
    """One step of AdamW over flat arrays. It clears the gradients."""
    f32 = np.float32
    size, kept = f32(rate * math.sqrt(1 - 0.999**step) / (1 - 0.9**step)), f32(1 - rate * decay)
    for at in range(len(weights)):
        gradient = gradients[at]
        mean = f32(0.9) * means[at] + f32(0.1) * gradient
        means[at] = mean = mean if abs(mean) > f32(1e-20) else f32(0)  # Subnormal numbers are slow.
        squares[at] = max(f32(0.999) * squares[at] + f32(0.001) * gradient * gradient, f32(1e-20))
        weights[at] = kept * weights[at] - size * mean / (np.sqrt(squares[at]) + f32(1e-3))
        gradients[at] = 0


@entry_point
def list_keys(alphabet: Array, arrivals: Array, codes: Array, scratch: Array, keys: Array) -> int:
    """Write every message's n-gram keys to `keys`, doubled, plus 1 for single tokens. Returns their number."""
    tokens, ngrams = scratch[0].tokens, scratch[0].ngrams
    count = end = 0
    for arrival in arrivals:
        end += arrival.name_length + arrival.text_length
        tokenise(alphabet, codes[end - arrival.text_length : end], tokens)
        hash_ngrams(tokens, ngrams)
        for at in range(ngrams.count):
            keys[count + at] = np.int64(ngrams.keys[at]) * 2 + (at < tokens.count)
        count += ngrams.count
    return count


KEY_SCRATCH = record(tokens=TOKENS, ngrams=NGRAMS)
