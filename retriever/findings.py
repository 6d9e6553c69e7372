"""The pipeline up to a belief: read, embed, fetch, rerank, fuse."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ..index.change import Change
from ..index.embedding import Embedding, encoded_difference
from ..index.encoders import Scorer
from ..index.errors import InputError
from ..index.pairs import Pair, whole
from ..rerank.evidence import KnownPair
from ..rerank.fusion import Belief, fuse, merge
from ..rerank.shortlist import Shortlist, fetch
from ..rerank.slots import Slot, find_slot
from .opening import OpenBank

TextPair = tuple[str | None, str | None]

_CHUNK = 128
_MERGED_AT = 64  # beliefs of a group; keeps its memory flat


@dataclass(frozen=True)
class Finding:
    """What the banks make of one pair, before any answer is worded."""

    texts: tuple[str, str]
    pair: Pair
    slot: Slot | None = None
    belief: Belief | None = None  # None if the pair shows nothing
    neighbours: tuple[KnownPair, ...] = ()

    @classmethod
    def read(cls, given: TextPair) -> "Finding":
        texts = _texts(given)
        pair = Pair.read(*texts)
        return cls(texts, pair, None if pair.problem else find_slot(pair))


def examine(
    pairs: Iterable[TextPair], banks: Sequence[OpenBank], scorer: Scorer
) -> Iterator[Finding]:
    remaining = iter(pairs)
    while chunk := list(map(Finding.read, islice(remaining, _CHUNK))):
        usable = [finding for finding in chunk if not finding.pair.problem]
        by_pair = zip(*(_consult(usable, bank, scorer) for bank in banks), strict=True)
        for finding in chunk:
            if not finding.pair.problem:
                beliefs, neighbours = zip(*next(by_pair), strict=True)
                belief = replace(merge(beliefs), pairs=1)
                finding = replace(finding, belief=belief, neighbours=neighbours[0])
            yield finding


def _consult(
    findings: list[Finding], bank: OpenBank, scorer: Scorer
) -> Iterator[tuple[Belief, tuple[KnownPair, ...]]]:
    fitted = bank.fitted
    embeddings = embed(findings, bank, scorer)
    for shortlist in fetch(embeddings, fitted.prompts, fitted.space, fitted.votes):
        probabilities = fitted.ranker(shortlist)
        belief = fuse(shortlist, probabilities, fitted.prompts.texts, fitted.novelty, fitted.open)
        yield belief, _known_pairs(bank, shortlist)


def embed(findings: Sequence[Finding], bank: OpenBank, scorer: Scorer) -> list[Embedding]:
    changes = [Change.of(f.pair, f.slot.words if f.slot else ()) for f in findings]
    encoded = [encoded_difference(finding.pair, bank.encoder) for finding in findings]
    return bank.fitted.embedder.embed(changes, encoded, scorer) if findings else []


def examine_group(pairs: Iterable[TextPair], banks: Sequence[OpenBank], scorer: Scorer) -> Finding:
    """The pairs' beliefs merged. A slot counts if half of the pairs show it."""
    ordered = sorted(map(_texts, pairs))  # so that the order of the rows cannot matter
    if not ordered:
        raise InputError("The group is empty. Give at least one pair.")
    slots: Counter[Slot | None] = Counter()
    first, beliefs = None, []
    for finding in examine(ordered, banks, scorer):
        if finding.belief:
            first = first or finding
            slots[finding.slot] += 1
            beliefs.append(finding.belief)
        if len(beliefs) == _MERGED_AT:
            beliefs = [merge(beliefs)]
    if first is None:
        return Finding.read(ordered[0])
    slot = next((s for s, count in slots.most_common() if s and 2 * count >= slots.total()), None)
    return replace(first, slot=slot, belief=merge(beliefs))


def _texts(pair: TextPair) -> tuple[str, str]:
    texts = tuple(pair) if isinstance(pair, Iterable) and not isinstance(pair, str | dict) else ()
    # NaN, which alone differs from itself, is how pandas writes a missing text.
    if len(texts) != 2 or not all(t is None or isinstance(t, str) or t != t for t in texts):
        raise InputError(f"A pair is two strings, (original, rewritten), not {pair!r:.60}.")
    original, rewritten = (whole(text) if isinstance(text, str) else "" for text in texts)
    return original, rewritten


def _known_pairs(bank: OpenBank, shortlist: Shortlist) -> tuple[KnownPair, ...]:
    fitted = bank.fitted
    places, similarities = (part[:3].tolist() for part in shortlist.neighbours)
    return tuple(
        KnownPair(
            fitted.originals[place],
            fitted.rewrites[place],
            fitted.prompts.texts[int(fitted.votes.pair_prompts[place])],
            round(similarity, 3),
        )
        for place, similarity in zip(places, similarities, strict=True)
    )
