"""Turn pairs of texts into the encoder's input: for each, one sequence of tokens and ten numbers.

MiniLM sees neither letter case nor line breaks, and is slow to learn which words two texts share.
So each token also has a *look* (see tokens.py) and a *role*.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..batches import batches
from .tokens import LOOKS, Splitter, Tokens

# A role is 0 for a special token. Otherwise it is 1 in the original or 4 in the rewrite, plus 1 if
# the other text has the token too, plus 1 more if it has it beside the same neighbour.
ROLES, FIRST_REWRITE_ROLE = 7, 4
NUMBERS = 10
# The most tokens of the original and of the rewrite. One text may use what the other leaves.
# MOST_TOKENS must stay a multiple of 32, to which a GPU pads. A change needs a new FIT_VERSION.
BUDGETS = 93, 160
MOST_TOKENS = sum(BUDGETS) + 3  # including [CLS] and two [SEP]

_START, _END = 101, 102  # MiniLM's [CLS] and [SEP]
_CONTEXT = 6  # unchanged tokens that are kept on each side of a change
_TAIL = 0.15  # the share of a budget that is reserved for a text's last changed tokens
_CHARACTERS = 100_000  # the size of a batch, small enough that its arrays stay in the CPU's cache
# `_in_both` packs a pair's number, a key and a token's position into 63 bits, and sorts those.
_MOST_PAIRS, _KEY_BITS, _POSITION_BITS = 1 << 9, 30, 24
_ODD = np.uint64(0x9E3779B97F4A7C15)  # a multiplier for hashing


class Inputs(NamedTuple):
    """The encoder's inputs for a batch, with a row for each pair, padded with zeros."""

    tokens: np.ndarray  # (4, pairs, MOST_TOKENS): the ids, their mask, the roles and the looks
    numbers: np.ndarray  # (pairs, NUMBERS): each text's overlap, length and lines; length ratio
    spans: np.ndarray  # (pairs, MOST_TOKENS, 2): the offsets of each token's word in its text
    lengths: np.ndarray  # (pairs,): the number of tokens before the padding

    def arrays(self, rows: Sequence[int], length: int) -> tuple[np.ndarray, ...]:
        """The network's inputs for some rows.

        The ids, mask, roles and looks are each (rows, length), and the numbers (rows, NUMBERS).
        """
        return *self.tokens[:, :, :length].take(rows, axis=1), self.numbers[rows]


def pair_inputs(splitter: Splitter, pairs: Sequence[tuple[str, str]]) -> Inputs:
    count, start = len(pairs), 0
    inputs = Inputs(
        np.zeros((4, count, MOST_TOKENS), np.int64),
        np.zeros((count, NUMBERS), np.float32),
        np.zeros((count, MOST_TOKENS, 2), np.int32),
        np.zeros(count, np.int64),
    )
    least = _CHARACTERS // _MOST_PAIRS + 1
    for some in batches(pairs, _CHARACTERS, lambda pair: least + len(pair[0]) + len(pair[1])):
        texts = [text for pair in some for text in pair]
        rows = slice(start, start := start + len(some))
        part = Inputs(inputs.tokens[:, rows], *(array[rows] for array in inputs[1:]))
        _fill(part, texts, splitter.split(texts))
    return inputs


def _fill(inputs: Inputs, texts: list[str], tokens: Tokens) -> None:
    """Write the texts' tokens and numbers into `inputs`, in place.

    `texts` alternates originals and rewrites, so a text's number tells its pair and its side.
    """
    owners = tokens.texts
    bounds = owners.searchsorted(np.arange(len(texts) + 1))
    counts = bounds[1:] - bounds[:-1]
    others = counts.reshape(-1, 2)[:, ::-1]
    budgets = np.maximum(BUDGETS, sum(BUDGETS) - others).ravel()
    shared, unchanged = _compare(tokens, bounds, needs_contexts=bool((counts > budgets).any()))
    inputs.numbers[:] = _numbers(
        texts, counts, np.bincount(3 * owners + shared, None, 3 * len(texts))
    )

    kept = slice(None) if unchanged is None else _chosen(owners, bounds, unchanged, budgets)
    owners, counts = owners[kept], np.minimum(counts, budgets)
    # Each text is followed by [SEP], and the original comes after [CLS].
    ends = (counts.reshape(-1, 2) + 1).cumsum(axis=1)
    rows = np.arange(len(ends))[:, None]
    ends_in_all = (ends + MOST_TOKENS * rows).ravel()
    places = np.arange(len(owners)) + (ends_in_all - counts.cumsum())[owners]
    ids, mask, roles, looks = (plane.reshape(-1) for plane in inputs.tokens)
    ids[::MOST_TOKENS], ids[places], ids[ends_in_all] = _START, tokens.ids[kept], _END
    mask[:] = (np.arange(MOST_TOKENS) <= ends[:, 1:]).ravel()
    roles[places], looks[places] = 1 + 3 * (owners & 1) + shared[kept], tokens.looks[kept]
    inputs.spans.reshape(-1, 2)[places] = tokens.spans[kept]
    inputs.lengths[:] = ends[:, 1] + 1


def _numbers(texts: list[str], counts: np.ndarray, by_sharing: np.ndarray) -> np.ndarray:
    """Measure each pair's overlap, lengths and lines, as an array of shape (pairs, NUMBERS).

    `counts`, (texts,), has each text's number of tokens. `by_sharing`, (3 * texts,), splits that
    number among the three levels of sharing that `_compare` gives.
    """
    lines, sizes = np.log1p([(text.count("\n"), len(text)) for text in texts]).T
    shares = by_sharing.reshape(-1, 3).T / (counts + 1)
    by_text = np.array([shares[0], shares[2], np.log1p(counts) / 3 - 1, lines / 2])
    ratios = (sizes[1::2] - sizes[::2])[:, None]
    return np.concatenate([by_text.T.reshape(-1, 8), ratios, np.tanh(4 * ratios)], axis=1)


def _compare(
    tokens: Tokens, bounds: np.ndarray, needs_contexts: bool
) -> tuple[np.ndarray, np.ndarray | None]:
    """Compare each token with the other text of its pair. Both results have the shape (tokens,).

    The first is its level of sharing: 1 if the other text has the token, 2 if it has it beside the
    same neighbour, or else 0. The second says whether the other text has its whole context too, and
    is None unless `needs_contexts`. Text i has the tokens from bounds[i] to bounds[i + 1].
    """
    ids, has_next = tokens.ids, tokens.texts[1:] == tokens.texts[:-1]
    keys = np.zeros((2 + needs_contexts, len(ids)), np.int64)
    keys[0], keys[1, :-1] = ids, (ids[:-1] << 15 | ids[1:]) * has_next
    if needs_contexts:
        keys[2] = _contexts(tokens, bounds, has_next)
    found = _in_both(keys, tokens.texts)
    with_next = found[1, :-1] & has_next
    in_run = np.zeros(len(ids), bool)
    in_run[1:] = with_next
    in_run[:-1] |= with_next
    return found[0].astype(np.int64) + in_run, found[2] if needs_contexts else None


def _contexts(tokens: Tokens, bounds: np.ndarray, has_next: np.ndarray) -> np.ndarray:
    """Hash the ids and looks within _CONTEXT tokens of each token. The shape is (tokens,).

    The hash is a sum over adjacent pairs of tokens, so one cumulative sum serves every window.
    """
    marks = (tokens.ids * LOOKS + tokens.looks).view(np.uint64)
    links = (marks[:-1] << 20 | marks[1:]) * _ODD
    sums = np.zeros(len(marks), np.uint64)
    ((links ^ links >> 32) * _ODD * has_next).cumsum(out=sums[1:])
    at = np.arange(len(marks))
    first = np.maximum(at - _CONTEXT, bounds[tokens.texts])
    last = np.minimum(at + _CONTEXT, (bounds[1:] - 1)[tokens.texts])
    return (sums[last] - sums[first] + marks * _ODD) >> 64 - _KEY_BITS


def _in_both(keys: np.ndarray, texts: np.ndarray) -> np.ndarray:
    """Whether both texts of a token's pair have its key, in the shape of `keys`: (kinds, tokens).

    `texts`, of shape (tokens,), has the number of each token's text.
    """
    count = len(texts)
    ordered = keys << _POSITION_BITS
    ordered |= texts >> 1 << _KEY_BITS + _POSITION_BITS | np.arange(count)
    ordered.sort()
    positions, runs = ordered & (1 << _POSITION_BITS) - 1, ordered >> _POSITION_BITS
    # Equal keys of one pair now stand in a run, with the original's tokens before the rewrite's.
    is_edge = np.ones(keys.size + 1, bool)
    np.not_equal(runs[:, 1:], runs[:, :-1], out=is_edge[:-1].reshape(keys.shape)[:, 1:])
    edges, owners = is_edge.nonzero()[0], texts[positions.ravel()]
    in_both = (owners[edges[:-1]] != owners[edges[1:] - 1]).repeat(edges[1:] - edges[:-1])
    found = np.empty(keys.size, bool)
    found[(positions + count * np.arange(len(keys))[:, None]).ravel()] = in_both
    return found.reshape(keys.shape)


def _chosen(
    owners: np.ndarray, bounds: np.ndarray, unchanged: np.ndarray, budgets: np.ndarray
) -> np.ndarray:
    """The positions of the tokens to read, so that each text fits its budget.

    Changed tokens get room first, so that a late change is still seen. If even they are too many,
    a text keeps its first changes and its last few. `owners` and `unchanged` are (tokens,),
    `budgets` is (texts,), and `bounds` is (texts + 1,).
    """
    before = np.zeros(len(owners) + 1, np.int64)  # counts the changed tokens before each position
    (~unchanged).cumsum(out=before[1:])
    first, last, tails = before[bounds[:-1]], before[bounds[1:]], (_TAIL * budgets).astype(int)
    before = before[:-1]
    is_early, is_late = before < (first + budgets - tails)[owners], before >= (last - tails)[owners]
    has_room = np.arange(len(owners)) - before < (bounds[:-1] + budgets - last)[owners]
    return np.where(unchanged, has_room, is_early | is_late).nonzero()[0]
