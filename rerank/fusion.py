"""Fuse the estimate, the candidates and the mean prompt into a belief about each pair's prompt."""

from dataclasses import dataclass

import numpy as np

from ..index.intents.table import NO_INTENT
from ..index.intents.titled import titled_prompts
from ..index.vectors.arithmetic import top
from .beliefs import Beliefs
from .foreign import Typicality
from .ranker import Ranker
from .shortlists import KEPT, Shortlists

# The candidates' least share of the fused vector, tuned with `bench quality` on the dev files. The
# rest goes to the estimate, which leans toward the mean prompt and so is safer but vaguer.
CANDIDATE_SHARE = 0.4


@dataclass(frozen=True)
class Fusion:
    novelty: float  # from 0 to 1: how far to expect prompts that the bank lacks
    open: bool  # whether answers may come from outside the bank's own prompts
    typicality: Typicality

    def beliefs(self, lists: Shortlists, ranker: Ranker) -> Beliefs:
        """Rank each pair's shortlist, and keep its best KEPT candidates as the pair's belief.

        The surer it is that the bank holds the true prompt, the larger the candidates' share.
        """
        embedded, intents, probabilities = lists.embedded, lists.intents, ranker.predict(lists)
        e, count = embedded.embeddings, len(embedded)
        kept = np.arange(count)[:, None], top(probabilities, KEPT)
        ids, found, stored = lists.ids[kept], probabilities[kept], lists.stored[kept]
        found /= found.sum(axis=1, keepdims=True)
        is_stored, typicality = stored.any(axis=1), np.ones(count, np.float32)
        # Among a bank's own few prompts, the best can be very probable and still wrong.
        trusted = found[:, 0] * (self.open | is_stored)
        if not self.open:
            # The outlier test is skipped for a stored pair, which is the bank's own, and where the
            # best prompt has no known pairs to compare with.
            has_pairs = (lists.known.counts[ids[:, 0]] > 0) & ~is_stored
            typicality[has_pairs] = self.typicality.p_values(embedded)[has_pairs]
        readings = (
            (wordings | {NO_INTENT: stated} if stated else wordings)
            for wordings, stated in zip(intents.wordings, embedded.stated, strict=True)
        )
        return Beliefs(
            ids=ids,
            probabilities=found,
            support=lists.support[kept],
            stored=stored,
            shares=np.maximum(trusted, max(CANDIDATE_SHARE, 1 - self.novelty)),
            estimates=lists.estimates.vectors,
            queries=e.queries,
            intents=intents.probabilities,
            ruled_out=intents.ruled_out,
            unrelated=e.status("unrelated") * ~is_stored,
            typicality=typicality,
            pairs=np.ones(count, np.int64),
            near_rows=lists.near_rows,
            near_cosines=lists.near_cosines,
            readings=[dict.fromkeys(read.items(), 1.0) for read in readings],
            titles=[
                titled_prompts(pair, words)
                for pair, words in zip(embedded.pairs, e.prompt_words, strict=True)
            ],
            stems=embedded.prompt_stems.stems,
            stem_shares=embedded.prompt_stems.shares,
        )
