"""The network's weights and its forward pass. Serving and training both run these functions."""

import math

import numpy as np

from streamer.core.kernels.jit import Array, Record, kernel, record
from streamer.core.state import most_messages
from streamer.models.compiled.cues import (
    MAX_ACTS,
    find_context_cues,
    find_pair_cues,
    latest_by,
)
from streamer.models.compiled.ngrams import Lexicon
from streamer.models.compiled.topic_cues import ALL_CONTEXT_CUES, ALL_PAIR_CUES, CUE_ROWS, find_topic_cues
from streamer.models.compiled.topics import TOPIC
from streamer.models.compiled.vector import (
    MATRIX,
    VECTOR,
    WIDTH,
    Vector,
    load,
    lowest_bit,
    maximum,
    multiply_add,
    nonzero_lanes,
    store,
    total,
    zeros,
)

MAX_WINDOW = 200
MAX_NOTES = most_messages(MAX_WINDOW)

WEIGHTS = record(
    from_sum=MATRIX,
    from_peak=MATRIX,
    from_topic=MATRIX,
    to_key=MATRIX,
    from_meaning=MATRIX,
    from_previous=MATRIX,
    from_other=MATRIX,
    to_query=MATRIX,
    from_situation=MATRIX,
    from_parent=MATRIX,
    settle_from_intent=MATRIX,
    settle_from_pair=MATRIX,
    cues=("f4", (CUE_ROWS, WIDTH)),
    acts=("f4", (MAX_ACTS, WIDTH)),
    meaning_bias=VECTOR,
    alone=VECTOR,
    intent_bias=VECTOR,
    settle_from_link=VECTOR,
    link=VECTOR,
    affinity=VECTOR,
    waits=VECTOR,
    settles=VECTOR,
)

# What `encode` computes from a text.
ENCODING = record(sum=VECTOR, peak=VECTOR, topic=VECTOR, meaning=VECTOR)

# What `decide` computes for one message. Rows follow the notes, so row 0 is the choice of no parent.
TRACE = record(
    topic=TOPIC,
    context=VECTOR,
    situation=VECTOR,
    query=VECTOR,
    parent=VECTOR,
    parent_term=VECTOR,
    intent=VECTOR,
    pairs=("f4", (MAX_NOTES, WIDTH)),
    settlings=("f4", (MAX_NOTES, WIDTH)),
    links=("f4", (MAX_NOTES,)),
    settles=("f4", (MAX_NOTES,)),
    fits=("f4", (MAX_NOTES,)),
    answer_counts=("i4", (MAX_NOTES,)),
    acts=("f4", (MAX_ACTS,)),
    waits="f4",
    wholeness="f4",  # From 0 for a chat in fragments to 1 for one in whole messages, as tickets and public threads are.
    context_cues=("u2", (ALL_CONTEXT_CUES,)),
    pair_cues=("u2", (MAX_NOTES, ALL_PAIR_CUES)),
    is_settled=("u1", (MAX_NOTES,)),
)

# What is fixed for one model.
SETTINGS = record(
    window="i8",
    act_count="i8",
    wordless_act="i8",  # That of a bare attachment; -1 if the model has no STATEMENT.
    act_temperature="f4",  # The temperatures divide the scores, so that confidence matches accuracy.
    link_temperature="f4",
    sentence_weight="f4",  # The say that a long message's sentences have in its main act.
    recency="f4",  # What the previous message's log odds as the parent gain in a chat of whole messages.
    waits_above="f4",
    settles_above="f4",
    also_settles_above="f4",  # The bar for any item but the likeliest, since one reply seldom answers two.
    completes_above="f4",  # The lower bar for an item that asks several things, once it has had a reply.
    settled_below="f4",  # An item is settled too once its confidence has worn down to this.
    least_trust="f4",  # A new item's confidence runs between these two as the network's probability runs from 0 to 1.
    most_trust="f4",
    is_courtesy=("u1", (MAX_ACTS,)),
    is_asking=("u1", (MAX_ACTS,)),
    answers_nothing=("u1", (MAX_ACTS,)),
    ranks=("i1", (MAX_ACTS,)),  # Of two acts in one message, the higher is the main one.
)


@kernel
def project(matrix: Array, values: Array) -> Vector:
    """values · matrix. Most values come from a relu and are zero, so their rows are never fetched."""
    product, lanes = zeros(), nonzero_lanes(load(values))
    while lanes:
        at = lowest_bit(lanes)
        product = multiply_add(load(matrix[at]), values[at], product)
        lanes &= lanes - np.uint64(1)
    return product


@kernel
def _relu(vector: Vector) -> Vector:
    return maximum(vector, 0.0)


@kernel
def _sigmoid(score: float) -> float:
    return 1 / (1 + math.exp(-score))


@kernel
def _add_cues(weights: Record, cues: Array, vector: Vector) -> Vector:
    for cue in cues:
        vector = vector + load(weights.cues[cue])
    return vector


@kernel
def _softmax(scores: Array, count: int, temperature: float) -> None:
    highest, mass = scores[best(scores, count)], np.float32(0)
    for at in range(count):
        scores[at] = np.exp((scores[at] - highest) / temperature)
        mass += scores[at]
    for at in range(count):
        scores[at] /= mass


@kernel
def best(scores: Array, count: int) -> int:
    winner, highest = 0, scores[0]
    for at in range(1, count):
        winner = at if scores[at] > highest else winner
        highest = max(highest, scores[at])
    return winner


@kernel
def encode(weights: Record, lexicon: Lexicon, ngrams: Record, topic: Record, encoding: Record) -> None:
    """meaning = relu(Σ e / √n · W + max e · W′ + topic · W″ + b), over the embeddings e of the text's n n-grams."""
    summed, peak = zeros(), zeros()
    for at in range(ngrams.known):
        embedding = load(lexicon.vectors[ngrams.rows[at]])
        summed, peak = summed + embedding, maximum(peak, embedding)
    store(encoding.sum, summed * (lexicon.scale / math.sqrt(ngrams.count)))
    store(encoding.peak, peak * lexicon.scale)
    hidden = project(weights.from_sum, encoding.sum) + project(weights.from_peak, encoding.peak)
    store(encoding.topic, load(topic.asked))
    hidden = hidden + project(weights.from_topic, encoding.topic)
    store(encoding.meaning, _relu(hidden + load(weights.meaning_bias)))


@kernel
def take_note(weights: Record, encoding: Record, note: Record) -> None:
    """Keep a message's meaning, and its key = meaning · W, by which later messages weigh it as their parent."""
    store(note.meaning, load(encoding.meaning))
    store(note.key, project(weights.to_key, encoding.meaning))


@kernel
def decide(weights: Record, settings: Record, notes: Array, earlier: int, trace: Record) -> None:
    """The probabilities of note 0's parent and act, that it waits, and that it settles each waiting note."""
    find_context_cues(notes, earlier, trace.context_cues)
    find_pair_cues(notes, earlier, settings.window, trace.pair_cues, trace.answer_counts)
    find_topic_cues(notes, earlier, trace)
    _gather_context(weights, notes, earlier, trace)
    situate(weights, notes[0].meaning, trace)
    _score_links(weights, settings, notes, earlier, trace)
    score_acts(weights, settings, trace)
    _score_waiting(weights, notes, earlier, trace)


@kernel
def _gather_context(weights: Record, notes: Array, earlier: int, trace: Record) -> None:
    """context = Σ cues + the previous message's meaning · W + the other party's latest meaning · W′."""
    context = _add_cues(weights, trace.context_cues, zeros())
    if earlier:
        context = context + project(weights.from_previous, notes[1].meaning)
    other = latest_by(notes, earlier, False)
    if other:
        context = context + project(weights.from_other, notes[other].meaning)
    store(trace.context, context)


@kernel
def situate(weights: Record, meaning: Array, trace: Record) -> None:
    """situation = relu(meaning · W + context)."""
    store(trace.situation, _relu(project(weights.from_meaning, meaning) + load(trace.context)))


@kernel
def _score_links(weights: Record, settings: Record, notes: Array, earlier: int, trace: Record) -> None:
    """p(parent = j) ∝ exp(w · pairⱼ + a · (query ⊙ keyⱼ)), where pairⱼ = relu(query + keyⱼ + Σ cuesⱼ).

    This is the log-linear softmax of Du, Poupart and Xu, over learned features. The pairs' mean under it stands
    for the parent when the act is scored, which is how "ok" after a question differs from "ok" after news.
    """
    query = project(weights.to_query, trace.situation)
    store(trace.query, query)
    link, affinity = load(weights.link), load(weights.affinity) * query
    pair = _relu(query + load(weights.alone))
    store(trace.pairs[0], pair)
    trace.links[0] = total(link * pair)
    for at in range(1, earlier + 1):
        key = load(notes[at].key)
        pair = _relu(_add_cues(weights, trace.pair_cues[at], query + key))
        store(trace.pairs[at], pair)
        trace.links[at] = total(multiply_add(affinity, key, link * pair))
    _softmax(trace.links, earlier + 1, settings.link_temperature)
    parent = zeros()
    for at in range(earlier + 1):
        parent = multiply_add(load(trace.pairs[at]), trace.links[at], parent)
    store(trace.parent, parent)
    store(trace.parent_term, project(weights.from_parent, trace.parent) + load(weights.intent_bias))


@kernel
def score_acts(weights: Record, settings: Record, trace: Record) -> None:
    """p(act = k) ∝ exp(wₖ · intent), where intent = relu(situation · W + parent · W′ + b)."""
    intent = _relu(project(weights.from_situation, trace.situation) + load(trace.parent_term))
    store(trace.intent, intent)
    for act in range(settings.act_count):
        trace.acts[act] = total(load(weights.acts[act]) * intent)
    _softmax(trace.acts, settings.act_count, settings.act_temperature)


@kernel
def _score_waiting(weights: Record, notes: Array, earlier: int, trace: Record) -> None:
    """p(waits) = σ(w · intent), and p(settles j) = σ(w′ · relu(intent · W + pairⱼ · W′ + p(parent = j) · v))."""
    trace.waits = _sigmoid(total(load(weights.waits) * load(trace.intent)))
    from_intent, projected = zeros(), False
    for at in range(1, earlier + 1):
        if notes[at].waiting:
            if not projected:
                from_intent, projected = project(weights.settle_from_intent, trace.intent), True
            hidden = from_intent + project(weights.settle_from_pair, trace.pairs[at])
            settling = _relu(multiply_add(load(weights.settle_from_link), trace.links[at], hidden))
            store(trace.settlings[at], settling)
            trace.settles[at] = _sigmoid(total(load(weights.settles) * settling))
