"""The whole pipeline: read, embed, fetch, rerank, fuse, word, polish, decode.

Every command, the server and the Python API get their answers from `Pipeline.run`.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..index.bank.candidates import fetch
from ..index.bank.text_vectors import differences
from ..index.encoder.changes import Changes
from ..index.encoder.pair_encoder import Embeddings, PairEncoder
from ..index.models.runtime import one_blas_thread
from ..index.models.scorer import Scorer
from ..index.text.pair import Pair
from ..rerank.answer import Answer
from ..rerank.fusion import swayed_by_hint
from ..rerank.instruction.assemble import Instruction, led_by
from ..rerank.readable.wording import Wording
from ..rerank.signals import measure
from .bank.open import OpenBank
from .groups import Group, read
from .options import Options
from .results import Recovery


class Pipeline:
    def __init__(self, banks: Sequence[OpenBank], encoder: PairEncoder, scorer: Scorer) -> None:
        """Several banks are an ensemble. The first open one words, and the first decodes."""
        self.banks, self.encoder, self.scorer = banks, encoder, scorer
        is_open = any(bank.fitted.fusion.open for bank in banks)
        worder = next(bank.fitted for bank in banks if bank.fitted.fusion.open == is_open)
        self.wording = Wording(
            worder.chooser, worder.confidence, worder.expected_score, worder.prompts, is_open
        )
        self.intent_model, self.profiler = worder.intents, worder.fusion.typicality.profiler
        self.decoder = banks[0].decoder(is_open)

    @one_blas_thread()
    def run(self, groups: Sequence[Group], options: Options) -> list[Recovery]:
        """One answer for each group of pairs that share a prompt. A lone pair is a group of one."""
        for batch in read(groups):
            changes = Changes(batch.pairs, self.encoder.embed(batch.pairs))
            intents, beliefs = self.intent_model.predict(changes), []
            for bank in self.banks:
                fitted = bank.fitted
                estimates = fitted.head.predict(
                    changes, differences(batch.pairs, bank.text_encoder)
                )
                lists = fetch(changes, estimates, fitted.prompts, fitted.pairs)
                ranked = fitted.ranker.predict(lists, measure(changes, estimates, intents, lists))
                beliefs.append(fitted.fusion.beliefs(changes, estimates, intents, lists, ranked))
            for group, pair, status, *by_bank in zip(
                *batch, changes.statuses, *beliefs, strict=True
            ):
                group.add(pair, status, by_bank)

        answers = [self.word(group, options) for group in groups]
        if options.polisher:
            reranker = self.wording.chooser.reranker
            answers = [options.polisher(answer, self.scorer, reranker) for answer in answers]
        if options.mode == "leaderboard":
            answers = self.decoder.decode(answers, options.calls)
        return [
            Recovery.of(answer, group, options.top)
            for answer, group in zip(answers, groups, strict=True)
        ]

    def word(self, group: Group, options: Options) -> Answer:
        """A hint sways a readable answer here. Leaderboard mode spends its own effort on one."""
        belief = group.belief
        if belief and group.hint and options.mode == "readable":
            belief = swayed_by_hint(belief, group.hint, self.scorer.encode([group.hint])[0])
        answer = replace(
            self.wording.answer(belief, group.pair, options.top, options.false_alarms),
            hint=group.hint,
        )
        group.answer = answer
        if belief and belief.pairs > 1 and self.wording.open and options.mode == "readable":
            return led_by(self.instruction(group), answer)
        return answer

    def instruction(self, group: Group) -> Instruction:
        """What a group that was answered shares, part by part. It is worked out only once."""
        group.instruction = group.instruction or Instruction.of(group.observed, group.answer, self)
        return group.instruction

    def intents(self, pairs: Sequence[Pair]) -> tuple[np.ndarray, Embeddings]:
        """Each pair's intents and embedding, with no prompt fetched."""
        changes = Changes(pairs, self.encoder.embed(pairs))
        return self.intent_model.predict(changes).probabilities, changes.embeddings
