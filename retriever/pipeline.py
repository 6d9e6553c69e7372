"""The whole pipeline: read, embed, fetch, rerank, fuse, word, polish, decode.

Every command, the server and the Python API get their answers from `Pipeline.run`.
"""

from collections.abc import Sequence
from dataclasses import replace

from ..index.bank.candidates import fetch
from ..index.models.scorer import Scorer
from ..rerank.answer import Answer
from ..rerank.fusion import hinted
from ..rerank.readable.wording import Wording
from ..rerank.signals import measure
from .bank.open import OpenBank
from .groups import Group, read
from .options import Options
from .results import Recovery


class Pipeline:
    def __init__(self, banks: Sequence[OpenBank], scorer: Scorer) -> None:
        """Several banks are an ensemble, whose answers are worded and decoded as the first's."""
        self.banks, self.scorer = banks, scorer
        first, is_open = banks[0].fitted, any(bank.fitted.fusion.open for bank in banks)
        self.wording = Wording(first.confidence, first.prompts, is_open)
        self.decoder = banks[0].decoder(is_open)

    def run(self, groups: Sequence[Group], options: Options) -> list[Recovery]:
        """One answer for each group of pairs that share a prompt. A lone pair is a group of one."""
        for batch in read(groups):
            beliefs = []
            for bank in self.banks:
                fitted = bank.fitted
                embeddings = bank.encoder.embed(batch.pairs, batch.cues)
                shortlists = fetch(embeddings, fitted.prompts, fitted.pairs)
                signals = measure(embeddings, shortlists, fitted.prompts, fitted.pairs)
                probabilities = map(fitted.ranker, shortlists, signals)
                beliefs.append(map(fitted.fusion, shortlists, probabilities))
            for group, *by_bank in zip(batch.groups, *beliefs, strict=True):
                group.add(by_bank)

        answers = [self.word(group, options) for group in groups]
        if options.polisher:
            answers = [options.polisher(answer, self.scorer) for answer in answers]
        if options.mode == "leaderboard":
            answers = self.decoder.decode(answers, options.calls)
        return [
            Recovery.of(answer, group.texts, self.wording.confidence, options.top)
            for answer, group in zip(answers, groups, strict=True)
        ]

    def word(self, group: Group, options: Options) -> Answer:
        """A hint sways a readable answer here. Leaderboard mode spends its own effort on one."""
        belief = group.belief
        if belief and group.hint and options.mode == "readable":
            belief = hinted(belief, self.scorer.encode([group.hint])[0])
        return replace(self.wording(belief, group.pair, group.slot, options.top), hint=group.hint)
