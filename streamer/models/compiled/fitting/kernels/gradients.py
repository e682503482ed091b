"""The backward pass of `models.compiled.network`, function by function. A `d_` prefix means the loss's gradient."""

import math

from streamer.core.kernels.jit import Array, Record, kernel, record
from streamer.models.compiled.cues import MAX_ACTS, latest_by
from streamer.models.compiled.network import ENCODING, MAX_NOTES
from streamer.models.compiled.ngrams import NGRAMS, Lexicon
from streamer.models.compiled.vector import (
    VECTOR,
    WIDTH,
    Vector,
    equal,
    greater,
    load,
    multiply_add,
    store,
    total,
    zeros,
)

# One message's forward pass and gradients, kept until every later message has had its say.
LESSON = record(encoding=ENCODING, d_meaning=VECTOR, d_key=VECTOR, ngrams=NGRAMS)

# Gradients within one decision. The loss fills `links`, `settles`, `acts` and `waits`, as those of their scores.
BACKWARD = record(
    intent=VECTOR,
    situation=VECTOR,
    parent=VECTOR,
    sum=VECTOR,
    peak=VECTOR,
    topic=VECTOR,  # Never read: the word vectors stay as they are.
    pairs=("f4", (MAX_NOTES, WIDTH)),
    links=("f4", (MAX_NOTES,)),
    link_probabilities=("f4", (MAX_NOTES,)),
    settles=("f4", (MAX_NOTES,)),
    acts=("f4", (MAX_ACTS,)),
    waits="f4",
)


@kernel
def _add(array: Array, vector: Vector) -> None:
    store(array, load(array) + vector)


@kernel
def _through_relu(d_output: Vector, output: Array) -> Vector:
    return d_output * greater(load(output), 0.0)


@kernel
def _project_back(matrix: Array, d_matrix: Array, values: Array, d_values: Array, d_output: Vector) -> None:
    for at in range(WIDTH):
        store(d_matrix[at], multiply_add(d_output, values[at], load(d_matrix[at])))
        d_values[at] += total(load(matrix[at]) * d_output)


@kernel
def decide_back(
    weights: Record, d: Record, act_count: int, notes: Array, earlier: int, trace: Record, back: Record, lessons: Array
) -> None:
    """Add one decision's gradients to `d`, and to the lessons, which are indexed by position modulo their number."""
    for vector in (back.intent, back.situation, back.parent):
        store(vector, zeros())
    _score_waiting_back(weights, d, notes, earlier, trace, back)
    _score_acts_back(weights, d, act_count, trace, back)
    _score_links_back(weights, d, notes, earlier, trace, back, lessons)
    d_context = _through_relu(load(back.situation), trace.situation)
    for cue in trace.context_cues:
        _add(d.cues[cue], d_context)
    _meaning_back(weights.from_meaning, d.from_meaning, notes[0], lessons, d_context)
    if earlier:
        _meaning_back(weights.from_previous, d.from_previous, notes[1], lessons, d_context)
    other = latest_by(notes, earlier, False)
    if other:
        _meaning_back(weights.from_other, d.from_other, notes[other], lessons, d_context)


@kernel
def _meaning_back(matrix: Array, d_matrix: Array, note: Record, lessons: Array, d_output: Vector) -> None:
    _project_back(matrix, d_matrix, note.meaning, lessons[note.position % len(lessons)].d_meaning, d_output)


@kernel
def _score_waiting_back(weights: Record, d: Record, notes: Array, earlier: int, trace: Record, back: Record) -> None:
    _add(d.waits, load(trace.intent) * back.waits)
    _add(back.intent, load(weights.waits) * back.waits)
    for at in range(earlier + 1):
        store(back.pairs[at], zeros())
        back.link_probabilities[at] = 0
        if back.settles[at]:
            _add(d.settles, load(trace.settlings[at]) * back.settles[at])
            d_hidden = _through_relu(load(weights.settles) * back.settles[at], trace.settlings[at])
            _add(d.settle_from_link, d_hidden * trace.links[at])
            back.link_probabilities[at] = total(d_hidden * load(weights.settle_from_link))
            _project_back(weights.settle_from_intent, d.settle_from_intent, trace.intent, back.intent, d_hidden)
            _project_back(weights.settle_from_pair, d.settle_from_pair, trace.pairs[at], back.pairs[at], d_hidden)


@kernel
def _score_acts_back(weights: Record, d: Record, act_count: int, trace: Record, back: Record) -> None:
    for act in range(act_count):
        _add(d.acts[act], load(trace.intent) * back.acts[act])
        _add(back.intent, load(weights.acts[act]) * back.acts[act])
    d_hidden = _through_relu(load(back.intent), trace.intent)
    _add(d.intent_bias, d_hidden)
    _project_back(weights.from_situation, d.from_situation, trace.situation, back.situation, d_hidden)
    _project_back(weights.from_parent, d.from_parent, trace.parent, back.parent, d_hidden)


@kernel
def _score_links_back(
    weights: Record, d: Record, notes: Array, earlier: int, trace: Record, back: Record, lessons: Array
) -> None:
    d_parent, query, affinity = load(back.parent), load(trace.query), load(weights.affinity)
    mean = 0.0
    for at in range(earlier + 1):
        back.link_probabilities[at] += total(d_parent * load(trace.pairs[at]))
        mean += trace.links[at] * back.link_probabilities[at]
    d_query = zeros()
    for at in range(earlier + 1):
        d_score = back.links[at] + trace.links[at] * (back.link_probabilities[at] - mean)
        _add(d.link, load(trace.pairs[at]) * d_score)
        d_pair = load(back.pairs[at]) + load(weights.link) * d_score + d_parent * trace.links[at]
        d_hidden = _through_relu(d_pair, trace.pairs[at])
        d_query = d_query + d_hidden
        if at == 0:
            _add(d.alone, d_hidden)
            continue
        key = load(notes[at].key)
        for cue in trace.pair_cues[at]:
            _add(d.cues[cue], d_hidden)
        _add(d.affinity, query * key * d_score)
        _add(lessons[notes[at].position % len(lessons)].d_key, d_hidden + affinity * query * d_score)
        d_query = d_query + affinity * key * d_score
    _project_back(weights.to_query, d.to_query, trace.situation, back.situation, d_query)


@kernel
def encode_back(weights: Record, d: Record, lesson: Record, dropout_gain: float, back: Record) -> None:
    """Add a lesson's gradients to `d`, and leave those of its pooled embeddings in `back`."""
    encoding = lesson.encoding
    _project_back(weights.to_key, d.to_key, encoding.meaning, lesson.d_meaning, load(lesson.d_key))
    d_hidden = _through_relu(load(lesson.d_meaning) * dropout_gain, encoding.meaning)
    _add(d.meaning_bias, d_hidden)
    store(back.sum, zeros())
    store(back.peak, zeros())
    store(back.topic, zeros())
    _project_back(weights.from_sum, d.from_sum, encoding.sum, back.sum, d_hidden)
    _project_back(weights.from_peak, d.from_peak, encoding.peak, back.peak, d_hidden)
    _project_back(weights.from_topic, d.from_topic, encoding.topic, back.topic, d_hidden)


@kernel
def embedding_gradient(lexicon: Lexicon, row: int, lesson: Record, back: Record) -> Vector:
    at_peak = equal(load(lexicon.vectors[row]), load(lesson.encoding.peak))
    return multiply_add(at_peak, load(back.peak), load(back.sum) * (1 / math.sqrt(lesson.ngrams.count)))
