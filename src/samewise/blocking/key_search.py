"""Reading a query's rarest keys until a budget is spent, so that its cost is bounded in any reference.

The work is cut into short, plain loops on purpose. Each either runs on vector instructions, or has cache misses that do
not wait for one another.
"""

import threading
from typing import NamedTuple

import numpy as np

from samewise.blocking.key_index import LONGEST_LIST, KeyIndex, tag_of
from samewise.blocking.keys import MOST_KEYS, WEIGHT_MASK, WordKeys, text_keys
from samewise.blocking.shortlist import Shortlist
from samewise.model.column import Column
from samewise.model.encoder import cosine
from samewise.runtime.arrays import Array
from samewise.runtime.compiled import kernel, step
from samewise.runtime.instructions import copy_block, prefetch, prefetch_row, trailing_zeros
from samewise.text.words import Words

_BUDGET_PER_PLACE = 70  # postings read, for each place on the shortlist
_LARGE, _SHORT_TEXT, _MOST_BUDGETS = 250_000, 3, 3  # rows; words that one budget is for; budgets for one query
_RESCORED_PER_PLACE = 4
_KEY_SHARE = 0.25  # what having the best key score adds to a cosine
_LEVELS = 256
_BLOCK = 32  # Loops run over whole blocks, so that none has a slow last part.
_COPIED = 8  # postings at once


def search_keys(index: KeyIndex, reference: Column, queries: Column, groups: Array, places: int) -> Shortlist:
    """The rows that share the most with each query, in order of that and of their cosine."""
    # In a large reference, a long text such as an address may have no rare key, only many that are fairly common.
    most = _MOST_BUDGETS if len(index.sizes) > _LARGE else 1
    budgets = np.minimum(np.maximum(queries.words.lengths() / _SHORT_TEXT, 1), most) * (places * _BUDGET_PER_PLACE)
    wanted, room = places * _RESCORED_PER_PLACE, most * places * _BUDGET_PER_PLACE + LONGEST_LIST + 2 * _BLOCK
    scratch = _scratch(len(index.sizes), room)
    keys = WordKeys.of(queries.words.vocabulary, queries.numbers, groups)
    out = Shortlist.empty(len(queries.text_vectors), places)
    _search(index, queries.words, keys, queries.text_vectors, reference.text_vectors, budgets, wanted, scratch, out)
    return out


_per_thread = threading.local()


def _scratch(rows: int, room: int) -> "_Scratch":
    """Each thread keeps its own. Making it anew would cost a single query more than its search."""
    kept = getattr(_per_thread, "scratch", None)
    if kept is None or len(kept.totals) < rows or len(kept.rows) < room:
        keys = np.empty(MOST_KEYS, np.uint32), np.empty(MOST_KEYS, np.int64)
        read = (np.zeros(room, kind) for kind in ("u4", "i4", "u1", "u4", "f4", "f4"))
        kept = _per_thread.scratch = _Scratch(*keys, np.zeros(rows, np.uint16), *read)
    return kept


class _Scratch(NamedTuple):
    keys: Array
    by_rarity: Array
    totals: Array  # a score for each row of the reference, zero between queries
    rows: Array  # of the postings that were read, like the next two
    scores: Array
    levels: Array
    kept: Array  # the best of the rows, like the next two
    bonuses: Array
    rescored: Array


@kernel
def _search(
    index: KeyIndex,
    words: Words,
    keys: WordKeys,
    vectors: Array,
    row_vectors: Array,
    budgets: Array,
    wanted: int,
    scratch: _Scratch,
    out: Shortlist,
) -> None:
    """A query is begun in one turn, searched in the next, and finished in a third.

    So what each of those steps reads has had the time to come from memory.
    """
    count = next_count = chosen = kept = 0
    for query in range(-1, len(vectors) + 1):
        if 0 <= query < len(vectors):
            count = next_count
            chosen = _choose_keys(index, scratch, count, int(budgets[query]))
        if query + 1 < len(vectors):
            next_count = text_keys(words, keys, query + 1, scratch.keys)
            for key in scratch.keys[:next_count]:
                prefetch(index.starts, key >> index.bucket_shift)
        if query > 0:
            _rescore(vectors[query - 1], row_vectors, scratch, kept, out, query - 1)
        if 0 <= query < len(vectors):
            read = _read_postings(index, scratch, chosen)
            out.best_keys[query, 0] = best = _add_up(index, scratch, read, count)
            kept = _keep_best(scratch, read, best, wanted, row_vectors)


@step
def _choose_keys(index: KeyIndex, scratch: _Scratch, count: int, budget: int) -> int:
    """Leave the rarest distinct keys that fit the budget at the front of `by_rarity`, as length << 32 | key."""
    order, ranked = scratch.by_rarity, scratch.by_rarity[MOST_KEYS // 2 :]
    listed, count = min(count, MOST_KEYS // 2 - _BLOCK), 0
    for at in range(listed):
        bucket = np.uint64(scratch.keys[at] >> index.bucket_shift)
        length = np.int64(index.starts[bucket + np.uint64(1)]) - np.int64(index.starts[bucket])
        order[np.uint64(count)], ranked[at] = length << 32 | scratch.keys[at], 0
        count += int(length > 0)
    order[count : count + _BLOCK] = 1 << 62
    for value in order[:count]:  # Ranking by counting has no branch to mispredict.
        rank = 0
        for at in range(_whole_blocks(count)):
            rank += order[at] < value
        ranked[np.uint64(rank)] = value
    chosen = spent = 0
    for value in ranked[:count]:
        if chosen and spent + (value >> 32) > budget:
            break
        if value >> 32:  # A key that the query has twice leaves a gap.
            start = index.starts[(value & 0xFFFFFFFF) >> index.bucket_shift]
            prefetch(index.postings, start + (((value >> 32) - 1) | (_COPIED - 1)))
            for at in range(0, min(value >> 32, budget), 16):
                prefetch(index.postings, start + at)
            order[chosen] = value
            chosen, spent = chosen + 1, spent + (value >> 32)
    return chosen


@step
def _whole_blocks(count: int) -> int:
    return (count + _BLOCK - 1) & -_BLOCK


@step
def _read_postings(index: KeyIndex, scratch: _Scratch, chosen: int) -> int:
    """Each posting's row, and what it scores: nothing if it is of another key, or says the same again."""
    read, texts, row_mask = 0, np.float32(len(index.sizes)), np.uint32(index.row_mask)
    for value in scratch.by_rarity[:chosen]:
        key, length = value & 0xFFFFFFFF, value >> 32
        postings, tag = index.postings[index.starts[key >> index.bucket_shift] :], np.uint32(tag_of(index, key))
        weight = np.int32((key & WEIGHT_MASK) * 2 * np.log(np.float32(2) + texts / np.float32(length + 2)))
        rows, scores, copied = scratch.rows[read:], scratch.scores[read:], scratch.kept
        # A whole block of the index itself would mostly be of other keys, and not yet have come from memory.
        for at in range(0, length if len(postings) >= length + _COPIED else 0, _COPIED):
            copy_block(postings[at:], copied[at:], _COPIED)
        for at in range(0 if len(postings) >= length + _COPIED else length):
            copied[at] = postings[at]
        copied[length] = ~copied[length - 1]
        for at in range(_whole_blocks(length)):
            posting = copied[at]
            rows[at] = posting & row_mask
            scores[at] = weight if (np.uint32(posting & ~row_mask) == tag) & (posting != copied[at + 1]) else 0
        read += length
    return read


@step
def _add_up(index: KeyIndex, scratch: _Scratch, read: int, query_size: int) -> int:
    """Leave each row's whole score at the first of its postings, and give the best."""
    rows, scores, totals, sizes = scratch.rows, scratch.scores, scratch.totals, scratch.levels
    for at in range(read):
        prefetch(totals, rows[at + _BLOCK])
        prefetch(index.sizes, rows[at])
        totals[rows[at]] += scores[at]
    for at in range(read):
        row = rows[at]
        scores[at], sizes[at], totals[row] = totals[row], index.sizes[row], 0
    scores[read : read + _BLOCK] = 0
    best, scale, offset = np.int32(1), np.float32(8 * query_size), np.float32(3 * query_size)
    for at in range(_whole_blocks(read)):
        # A long text shares keys with anything, so what it has beyond the query counts against it.
        score = np.int32(np.float32(scores[at]) * scale / (offset + np.float32(sizes[at])))
        scores[at] = score if sizes[at] else 0
        best = max(best, scores[at])
    return int(best)


@step
def _keep_best(scratch: _Scratch, read: int, best: int, wanted: int, row_vectors: Array) -> int:
    """Move about the `wanted` best rows to `kept`, and start to load their vectors."""
    levels, scores, scale = scratch.levels, scratch.scores, np.float32(_LEVELS - 1) / np.float32(best)
    for at in range(_whole_blocks(read)):
        levels[at] = np.int32(np.float32(scores[at]) * scale)
    level, leap = 0, _LEVELS // 2
    while leap:  # The highest level that enough rows reach.
        reaching, bar = np.int32(0), np.uint8(level + leap)
        for at in range(_whole_blocks(read)):
            reaching = np.int32(reaching + (levels[at] >= bar))
        level, leap = level + leap * int(reaching >= wanted), leap // 2
    kept, bar = 0, np.uint8(max(level, _LEVELS // 8))
    for start in range(0, read, _BLOCK):
        block, good = levels[start:], 0
        for at in range(_BLOCK):
            good |= (block[at] >= bar) << at
        while good:
            at, good = start + trailing_zeros(good), good & (good - 1)
            if kept < 2 * wanted or levels[at] > bar:
                row = scratch.rows[at]
                prefetch_row(row_vectors, row)
                scratch.kept[kept], scratch.bonuses[kept] = row, _KEY_SHARE * scores[at] / best
                kept += 1
    return kept


@step
def _rescore(vector: Array, row_vectors: Array, scratch: _Scratch, kept: int, out: Shortlist, query: int) -> None:
    rows, scores = scratch.kept[:kept], scratch.rescored
    for at in range(len(rows)):
        scores[at] = cosine(vector, row_vectors[rows[at]]) + scratch.bonuses[at] - _KEY_SHARE
    scores[len(rows) : len(rows) + _BLOCK] = -9
    for at in range(len(rows)):
        score, rank = scores[at], np.int32(0)
        for other in range(_whole_blocks(len(rows))):
            rank = np.int32(
                rank + ((scores[other] > score) | ((scores[other] == score) & (np.int32(other) < np.int32(at))))
            )
        if rank < out.rows.shape[1]:
            out.rows[query, rank], out.scores[query, rank] = rows[at], score
            out.bonuses[query, rank] = scratch.bonuses[at]
