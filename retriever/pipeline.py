"""The whole pipeline: read, embed, fetch, rerank, fuse, word, polish, decode.

Every command, the server and the Python API get their answers from `Pipeline.run`.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..index.bank.candidates import fetch
from ..index.difference.pair_encoder import Embeddings
from ..index.models.scorer import Scorer
from ..index.text.pair import Pair
from ..rerank.answer import Answer
from ..rerank.fusion import hinted, hinted_intents
from ..rerank.instruction.assemble import Instruction, led_by
from ..rerank.readable.wording import Wording
from ..rerank.signals import measure
from .bank.open import OpenBank
from .groups import Group, read
from .options import Options
from .results import Recovery


class Pipeline:
    def __init__(self, banks: Sequence[OpenBank], scorer: Scorer) -> None:
        """Several banks are an ensemble. The first open one words, and the first decodes."""
        self.banks, self.scorer = banks, scorer
        is_open = any(bank.fitted.fusion.open for bank in banks)
        worder = next(bank.fitted for bank in banks if bank.fitted.fusion.open == is_open)
        self.wording = Wording(worder.confidence, worder.expected_score, worder.prompts, is_open)
        self.decoder = banks[0].decoder(is_open)

    def run(self, groups: Sequence[Group], options: Options) -> list[Recovery]:
        """One answer for each group of pairs that share a prompt. A lone pair is a group of one."""
        for batch in read(groups):
            beliefs = []
            for bank in self.banks:
                fitted = bank.fitted
                embeddings = bank.encoder.embed(batch.pairs)
                shortlists = fetch(embeddings, fitted.prompts, fitted.pairs)
                intents = fitted.intents(embeddings)
                signals = measure(embeddings, shortlists, intents, fitted.forest)
                probabilities = fitted.ranker(shortlists, signals)
                beliefs.append(fitted.fusion(embeddings, shortlists, intents, probabilities))
            for group, pair, *by_bank in zip(*batch, *beliefs, strict=True):
                group.add(pair, by_bank)

        answers = [self.word(group, options) for group in groups]
        if options.polisher:
            answers = [options.polisher(answer, self.scorer) for answer in answers]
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
            belief = hinted(belief, self.scorer.encode([group.hint])[0])
            belief = hinted_intents(belief, group.hint)
        answer = replace(
            self.wording(belief, group.pair, options.top, options.false_alarms), hint=group.hint
        )
        if belief and belief.pairs > 1 and self.wording.open and options.mode == "readable":
            group.instruction = Instruction.of(group.observed, belief, self)
            return led_by(group.instruction, answer)
        return answer

    def intents(self, pairs: Sequence[Pair]) -> tuple[np.ndarray, Embeddings]:
        """Each pair's, with no prompt fetched, and the first bank's embeddings."""
        each = [bank.encoder.embed(pairs) for bank in self.banks]
        found = [bank.fitted.intents(e) for bank, e in zip(self.banks, each, strict=True)]
        return np.mean(found, axis=0), each[0]
