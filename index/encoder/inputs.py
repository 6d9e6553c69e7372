"""Turn a pair of texts into the encoder's input: one sequence of tokens, and ten numbers.

MiniLM sees neither letter case nor line breaks, and is slow to learn which words two texts share.
So each token also has a *look* and a *role*.
"""

from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

# A role is 0 for a special token. Otherwise it is 1 in the original or 4 in the rewrite, plus 1 if
# the other text has the token too, plus 1 more if it has it beside the same neighbour.
ROLES, FIRST_REWRITE_ROLE = 7, 4
# A look is 3 times the line breaks before the token (at most 2), plus 1 if the token starts with a
# capital or 2 if it is all capitals.
LOOKS = 9
NUMBERS = 10
# The most tokens of the original and of the rewrite. One text may use what the other leaves.
BUDGETS = 96, 160

_START, _END = 101, 102  # MiniLM's [CLS] and [SEP]
_CONTEXT = 6  # unchanged tokens that are kept on each side of a change
_TAIL = 0.15  # the share of a budget that goes to a long text's ending
_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)


class Inputs(NamedTuple):
    tokens: np.ndarray  # (3, length): the ids, the roles and the looks
    numbers: np.ndarray  # (NUMBERS,): overlap, length and lines of each whole text, and their ratio
    spans: np.ndarray  # (length, 2): the offsets of each token's word; zeros outside the rewrite


class _Text(NamedTuple):
    """An entry in each array for each token."""

    ids: np.ndarray
    looks: np.ndarray
    spans: np.ndarray


def pair_inputs(
    tokenizer: Tokenizer, original: str, rewritten: str, budgets: tuple[int, int] = BUDGETS
) -> Inputs:
    texts = original, rewritten
    read = [_tokenize(tokenizer, text) for text in texts]
    tokens, spans, numbers = [_special(_START)], [np.zeros((1, 2), int)], []
    for side, (own, other) in enumerate((read, read[::-1])):
        shared, count = _shared(own.ids, other.ids), len(own.ids)
        numbers += [(shared == level).sum() / (count + 1) for level in (0, 2)]
        numbers += [np.log1p(count) / 3 - 1, np.log1p(texts[side].count("\n")) / 2]
        kept = _chosen(own, other, max(budgets[side], sum(budgets) - len(other.ids)))
        tokens += [np.stack([own.ids, 1 + 3 * side + shared, own.looks])[:, kept], _special(_END)]
        spans += [own.spans[kept] * side, spans[0]]
    ratio = np.log((len(rewritten) + 1) / (len(original) + 1))
    numbers += [ratio, np.tanh(4 * ratio)]
    return Inputs(np.hstack(tokens), np.array(numbers, np.float32), np.vstack(spans))


def padded(batch: list[Inputs]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tokens (pairs, 3, length), their mask (pairs, length), and the numbers."""
    lengths = np.array([inputs.tokens.shape[1] for inputs in batch])
    tokens = np.zeros((len(batch), 3, lengths.max()), np.int64)
    for row, inputs, length in zip(tokens, batch, lengths, strict=True):
        row[:, :length] = inputs.tokens
    mask = (np.arange(lengths.max()) < lengths[:, None]).astype(np.int64)
    return tokens, mask, np.stack([inputs.numbers for inputs in batch])


def _special(token: int) -> np.ndarray:
    return np.array([[token], [0], [0]])


def _tokenize(tokenizer: Tokenizer, text: str) -> _Text:
    encoding = tokenizer.encode(text, add_special_tokens=False)
    starts, ends = np.array(encoding.offsets, np.int64).reshape(-1, 2).T
    characters = np.frombuffer(text.encode("utf-32-le"), "<U1")
    # Entry i of each of these counts the first i characters.
    breaks, capitals, smalls = (
        np.append(0, np.cumsum(marks))
        for marks in (
            characters == "\n",
            np.strings.isupper(characters),
            np.strings.islower(characters),
        )
    )
    in_capitals = (capitals[ends] > capitals[starts]) & (smalls[ends] == smalls[starts])
    case = np.where(in_capitals & (ends - starts > 1), 2, capitals[starts + 1] - capitals[starts])
    looks = 3 * np.minimum(np.diff(breaks[ends], prepend=0), 2) + case
    words = np.array(encoding.word_ids, np.int64)
    first, last = words.searchsorted(words), words.searchsorted(words, "right") - 1
    return _Text(np.array(encoding.ids, np.int64), looks, np.c_[starts[first], ends[last]])


def _shared(ids: np.ndarray, other: np.ndarray) -> np.ndarray:
    """By token: 1 if the other text has it, 2 if it has it beside the same neighbour, else 0."""
    in_run = np.zeros(len(ids) + 1, bool)
    in_run[1:-1] = _among(ids[:-1] << 20 | ids[1:], other[:-1] << 20 | other[1:])
    return _among(ids, other).astype(np.int64) + (in_run[:-1] | in_run[1:])


def _chosen(own: _Text, other: _Text, budget: int) -> np.ndarray:
    """The positions of the tokens to read. Changes come first, so that a late one is still seen."""
    if len(own.ids) <= budget:
        return np.arange(len(own.ids))
    unchanged = _among(_contexts(own), _contexts(other))
    changed, tail = np.flatnonzero(~unchanged), int(_TAIL * budget)
    if len(changed) > budget:
        return np.append(changed[: budget - tail], changed[-tail:])
    return np.sort(np.argsort(unchanged, kind="stable")[:budget])


def _contexts(text: _Text) -> np.ndarray:
    """By token, a hash of the ids and looks around it."""
    marks = np.pad(text.ids * LOOKS + text.looks, _CONTEXT).astype(np.uint64)
    hashes = np.zeros(len(text.ids), np.uint64)
    for offset in range(2 * _CONTEXT + 1):
        hashes = hashes * _HASH_BASE + marks[offset : offset + len(hashes)]
    return hashes


def _among(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """As `np.isin`, which takes several times as long on a few hundred values."""
    ordered = np.sort(others)
    return ordered.searchsorted(values, "right") > ordered.searchsorted(values)
