"""The whole pipeline: read, embed, fetch, rank, fuse, rerank, polish, decode.

Every command, the server and the Python API get their answers from `Pipeline.run`. Its stages
work on arrays over a batch, and one pair is a batch of one.
"""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from itertools import tee

import numpy as np

from ..index.bank.pair_index import Examples
from ..index.bank.prompt_index import NO_PROMPT
from ..index.bank.text_vectors import differences
from ..index.batches import batches
from ..index.encoder.embedded import EmbeddedPairs
from ..index.encoder.pair_encoder import WIDTH, Embeddings, PairEncoder
from ..index.encoder.weights import prompt_space
from ..index.models.runtime import one_blas_thread
from ..index.models.scorer import Scorer
from ..index.pair import Pair
from ..rerank.answer import Answer
from ..rerank.beliefs import Beliefs, pool, swayed_by_hints
from ..rerank.candidates import Candidates
from ..rerank.instruction.assemble import Instruction, led_by
from ..rerank.intents import Intents
from ..rerank.readable.wording import Wording
from ..rerank.shortlists import KEPT, fetch
from .fitting.open import OpenBank
from .groups import Group
from .options import Options
from .results import Recovery

_REMEMBERED: ContextVar[dict[int, np.ndarray] | None] = ContextVar("embeddings", default=None)
_MOST_REMEMBERED = 20_000  # pairs, of 5 kB each


@contextmanager
def embedding_once() -> Generator[None]:
    """Cache pairs' embeddings within this block, for a job that goes over its pairs repeatedly."""
    known = _REMEMBERED.get()
    token = _REMEMBERED.set({} if known is None else known)
    try:
        yield
    finally:
        _REMEMBERED.reset(token)


class Pipeline:
    def __init__(self, banks: Sequence[OpenBank], encoder: PairEncoder, scorer: Scorer) -> None:
        """Several banks form an ensemble.

        The first open bank, or else the first bank, words the answers. The first bank decodes
        leaderboard text.
        """
        self.banks, self.encoder, self.scorer = banks, encoder, scorer
        is_open = any(bank.fitted.fusion.open for bank in banks)
        worder = next(bank.fitted for bank in banks if bank.fitted.fusion.open == is_open)
        self.table, vectors, self._ids = _one_table(banks)
        self.wording = Wording(
            worder.chooser, worder.confidence, worder.expected_score, self.table, is_open
        )
        self.intent_model = worder.intents
        self.decoder = banks[0].decoder(is_open, self.table, vectors)

    def run(self, groups: Iterable[Group], options: Options) -> list[Recovery]:
        """One answer for each group of pairs that share a prompt. A lone pair is a group of one."""
        with one_blas_thread():
            return list(self.stream(groups, options))

    def stream(self, groups: Iterable[Group], options: Options) -> Iterator[Recovery]:
        """Yield the same answers as `run`, each batch's as soon as they are known."""
        first = self.banks[0].fitted
        searches = options.mode == "leaderboard"
        for batch, beliefs in self.believe(groups, options.batch_size):
            shown = [group for group in batch if group.kept]
            answers = enumerate(self._answer(shown, beliefs, options) if beliefs else [])
            for group in batch:
                if not (beliefs and group.kept):
                    mean = self.decoder.mean_prompt if searches else first.prompts.medoid
                    yield Recovery.from_problem(group.pair.problem, mean)
                    continue
                row, answer = next(answers)
                near = beliefs.near_rows[row], beliefs.near_cosines[row]
                best = answer.candidates[0]
                examples = Examples(first.pairs, first.prompts, near, best.prompt, answer.asks)
                yield Recovery.from_answer(answer, group, examples)

    def believe(
        self, groups: Iterable[Group], size: int
    ) -> Iterator[tuple[list[Group], Beliefs | None]]:
        """Yield batches of about `size` pairs, each with its beliefs.

        The beliefs have a row for each group with a usable pair, and are None if no group has one.
        """
        read, ahead = tee(batches(map(Group.read, groups), size, lambda g: len(g.sample) or 1))
        pairs = ([pair for group in batch for pair in group.sample] for batch in ahead)
        for embedded, batch in zip(self.embed(pairs), read, strict=True):
            if not embedded:
                yield batch, None
                continue
            intents, start, kept = self.intent_model.predict(embedded), 0, []
            by_bank = [self._consult(bank, embedded, intents) for bank in range(len(self.banks))]
            for group in batch:
                own = slice(start, start := start + len(group.sample))
                group.sift(embedded.statuses[own], intents.probabilities[own])
                kept += [[own.start + at for at in group.kept]] if group.kept else []
            yield batch, self._pool(by_bank, kept) if kept else None

    def embed(self, stream: Iterable[Sequence[Pair]]) -> Iterator[EmbeddedPairs]:
        known = _REMEMBERED.get()
        given, ahead = tee(stream)
        if known is None:
            for embeddings, pairs in zip(self.encoder.embed_each(ahead), given, strict=True):
                yield EmbeddedPairs(pairs, embeddings)
            return
        new, asked = tee([pair for pair in pairs if pair.checksum not in known] for pairs in ahead)
        for embeddings, some, pairs in zip(self.encoder.embed_each(asked), new, given, strict=True):
            fresh = dict(zip((pair.checksum for pair in some), embeddings.values, strict=True))
            rows = [fresh.get(pair.checksum, known.get(pair.checksum)) for pair in pairs]
            known.update(fresh if len(known) < _MOST_REMEMBERED else {})
            yield EmbeddedPairs(pairs, Embeddings(np.array(rows, np.float32).reshape(-1, WIDTH)))

    def _consult(self, number: int, embedded: EmbeddedPairs, intents: Intents) -> Beliefs:
        """What one of the banks believes about each pair."""
        fitted, text_encoder = self.banks[number].fitted, self.banks[number].text_encoder
        estimates = fitted.head.predict(embedded, differences(embedded.pairs, text_encoder))
        lists = fetch(embedded, intents, estimates, fitted.prompts, fitted.pairs)
        beliefs = fitted.fusion.beliefs(lists, fitted.ranker)
        return replace(beliefs, ids=self._ids[number][beliefs.ids]) if self._ids else beliefs

    def _nearest_prompts(self, query: np.ndarray) -> np.ndarray:
        """The ids of the prompts nearest a query of shape (1, AXES), as (open banks, KEPT).

        Closed banks are not searched, since they rely on their own pairs.
        """
        rows = [np.zeros((0, KEPT), np.int64)]
        for number, bank in enumerate(self.banks):
            if bank.fitted.fusion.open:
                ids, _ = bank.fitted.prompts.index.search(query, KEPT)
                rows.append(self._ids[number][ids] if self._ids else ids)
        return np.vstack(rows)

    def _pool(self, by_bank: list[Beliefs], groups: list[list[int]]) -> Beliefs:
        """Pool the banks' beliefs into one for each group. `groups` lists each group's rows."""
        first = by_bank[0]
        if len(by_bank) == 1 and len(groups) == sum(map(len, groups)):
            return first if len(groups) == len(first) else first.take([row for [row] in groups])
        own = (Beliefs.stack([beliefs.take(rows) for beliefs in by_bank]) for rows in groups)
        return Beliefs.stack(
            [pool(b, len(b) // len(by_bank), self.table, self._nearest_prompts) for b in own]
        )

    def _answer(self, groups: list[Group], beliefs: Beliefs, options: Options) -> list[Answer]:
        """Word each group's answer, and then polish and decode it if the options say so.

        A hint sways the beliefs only in readable mode. In leaderboard mode the decoder uses it.
        """
        is_readable = options.mode == "readable"
        if is_readable and (rows := [row for row, group in enumerate(groups) if group.hint]):
            hints = [groups[row].hint for row in rows]
            vectors = prompt_space().compact(self.scorer.encode(hints))
            beliefs = swayed_by_hints(beliefs, rows, hints, vectors, self.table)
        pairs = [group.pair for group in groups]
        answers = self.wording.answers(beliefs, pairs, options.top, options.false_alarms)
        for row, (group, answer) in enumerate(zip(groups, answers, strict=True)):
            group.answer, answer.hint = answer, group.hint
            if len(group.kept) > 1 and self.wording.open and is_readable:
                answer = led_by(self.instruction(group), answer)
            if options.polisher:
                answer = options.polisher.polish(
                    answer, beliefs.take([row]), self.scorer, self.wording
                )
                answer.candidates = answer.candidates[: options.top]
            answers[row] = answer
        if not is_readable:
            texts = self.decoder.decode(answers, beliefs, options.calls)
            for answer, text in zip(answers, texts, strict=True):
                answer.decoded = text
        return answers

    def instruction(self, group: Group) -> Instruction:
        """The instruction that an answered group's pairs share, in parts. The group caches it."""
        group.instruction = group.instruction or Instruction.infer(
            group.observed, group.answer, self
        )
        return group.instruction

    def intents(self, pairs: Sequence[Pair]) -> np.ndarray:
        """The intents' probabilities, of shape (pairs, intents). No prompt is fetched."""
        return self.intent_model.predict(
            EmbeddedPairs(pairs, self.encoder.embed(pairs))
        ).probabilities


def _one_table(banks: Sequence[OpenBank]) -> tuple[Candidates, np.ndarray, list[np.ndarray]]:
    """The banks' distinct prompts as one table, their scorer vectors (prompts, 768), and id maps.

    In an ensemble, each bank has a map from its prompt ids to the table's. A lone bank needs none.
    """
    indexes = [bank.fitted.prompts for bank in banks]
    if len(indexes) == 1:
        return Candidates.from_bank(indexes[0]), indexes[0].vectors, []
    every = Candidates.joined(map(Candidates.from_bank, indexes))
    _, firsts, ids = np.unique(every.prompts, return_index=True, return_inverse=True)
    by_bank = np.split(ids, np.cumsum(list(map(len, indexes)))[:-1])
    vectors = np.concatenate([prompts.vectors for prompts in indexes])[firsts]
    return every.take(firsts), vectors, [np.append(own, NO_PROMPT) for own in by_bank]
