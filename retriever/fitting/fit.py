"""Everything that is fitted to a bank, and the one function that fits it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from ...index import starter
from ...index.bank.head import Head
from ...index.bank.pair_index import KnownRows, PairIndex
from ...index.bank.prompt_index import Origin, PromptIndex, Requests
from ...index.intents.asked import asked
from ...index.models.encoders import Encoder
from ...index.models.scorer import Scorer
from ...index.progress import task
from ...rerank.candidates import Candidates
from ...rerank.confidence import FOR_STRANGERS, UNCALIBRATED, Confidence
from ...rerank.foreign import Typicality
from ...rerank.fusion import Fusion
from ...rerank.intents import IntentModel
from ...rerank.leaderboard.tuned_texts import CarrierSet
from ...rerank.leaderboard.word_effects import WordEffects
from ...rerank.ranker import Ranker
from ...rerank.readable.choice import Chooser
from ...rerank.readable.expected_score import OWN_DOMAIN_SHIFT, ExpectedScore
from .cross_validation import Judged, hold_out
from .known_pairs import KnownPairs
from .models import Models
from .pretrained import Pretrained
from .training_set import MANY_PROMPTS, TrainingSet, prompt_ids

# The strength of the prior on confidence's calibration, counted in held-out pairs. An open bank's
# is strong, since it answers much as the starter bank does, which was calibrated on thousands.
_CLOSED_PULL, _OPEN_PULL = 2, 100
# An open bank's next pair is less like its known ones than those are like each other, so its ranker
# moves only this share of the way from the starter bank's. Tuned on gemma_dev and alpaca_dev.
_OPEN_SHARE = 0.3
_FEWEST_CARRIED = 16  # With fewer held-out pairs, `bank tune` uses the starter bank's instead.
_OWN_WEIGHT = 5  # In a prompt's prior, a user's pair counts as this many starter pairs.
# Answers name the text's kind ("this email") only if this share of the user's prompts do.
_HABIT = 0.1


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """A bank's derived part, in the order in which the pipeline uses it."""

    intents: IntentModel
    head: Head
    prompts: PromptIndex
    pairs: PairIndex
    ranker: Ranker
    fusion: Fusion
    chooser: Chooser
    confidence: Confidence
    expected_score: ExpectedScore
    effects: WordEffects
    carrier_set: CarrierSet
    own_pairs: int
    own_prompts: int
    left_out: dict[str, int]  # rows not learned from, by reason


def fit(
    training: TrainingSet, base: Pretrained, models: Models, encoder: Encoder | None, cache: Path
) -> Fitted:
    """Fit a bank to its training set, starting from what was pretrained on the starter bank.

    Only the bank's own rows are embedded. `cache` keeps their vectors from one fit to the next.
    """
    with task("Fitting the bank"):
        prompts, before = index_prompts(training, base, models.scorer, cache)
        own, effects = training.prompts, base.effects
        if len(own) >= MANY_PROMPTS:
            effects = WordEffects.fit(list(prompts.texts), prompts.vectors.astype(np.float32))
        names_kinds = sum(asked(prompt).names_kind for prompt in own) >= _HABIT * len(own)
        fitted = Fitted(
            intents=base.intents,
            head=Head.none(),
            prompts=prompts,
            # A bank with pairs of its own gets another index below.
            pairs=PairIndex.build(KnownRows.none() if len(training.rows) else before, len(prompts)),
            ranker=base.ranker if training.learns else base.ranker.by_pairs_alone(),
            fusion=Fusion(training.novelty, training.open, Typicality.none()),
            chooser=replace(base.chooser, names_kinds=names_kinds),
            confidence=FOR_STRANGERS if training.open else UNCALIBRATED,
            expected_score=base.expected_score,
            effects=effects,
            carrier_set=base.carrier_set,
            own_pairs=len(training.rows),
            own_prompts=len(own),
            left_out=training.left_out,
        )
        if not len(training.rows):
            return fitted
        known = KnownPairs.read(training, prompts, before, models.encoder, encoder, cache)
        return _learned(fitted, known)


def _learned(fitted: Fitted, known: KnownPairs) -> Fitted:
    """Fit the parts that need the bank's own pairs: head, pair index, ranker and calibrations."""
    fusion, head = fitted.fusion, known.head(np.arange(len(known.sample)))
    if not fusion.open:  # An open bank answers with any prompt, so no pair is foreign to it.
        typicality = Typicality.fit(known.embedded, known.ids)
        fusion = replace(fusion, typicality=typicality)
    fitted = replace(fitted, head=head, pairs=known.whole_index(), fusion=fusion)
    table = Candidates.from_bank(fitted.prompts)
    if not (held_out := hold_out(known, table, fitted.intents)):
        return fitted
    ranker = fitted.ranker.fit(held_out, _OPEN_SHARE if fusion.open else 1)
    judged = Judged.from_folds(held_out, ranker, fusion, fitted.chooser, table)
    pull, shift = _OPEN_PULL if fusion.open else _CLOSED_PULL, OWN_DOMAIN_SHIFT * fusion.novelty
    if len(judged.carrier_set.targets) >= _FEWEST_CARRIED:
        fitted = replace(fitted, carrier_set=judged.carrier_set)
    return replace(
        fitted,
        ranker=ranker,
        confidence=fitted.confidence.fit(judged.chances, judged.usable, pull),
        expected_score=fitted.expected_score.fit(judged.for_score, judged.scores, shift),
    )


def index_prompts(
    training: TrainingSet, base: Pretrained, scorer: Scorer, cache: Path
) -> tuple[PromptIndex, KnownRows]:
    """Index the prompts that the bank can answer with.

    An open bank includes the starter prompts, so the starter pairs are returned with its index.
    A closed bank gets no pairs.
    """
    own = training.prompts
    vectors, counts = scorer.encode_cached(own, cache), training.prompt_counts
    requests = Requests.from_prompts(own, list(map(asked, own)))
    origins = np.full(len(own), Origin.OWN)
    if not training.open:
        return PromptIndex.build(own, vectors, counts, requests, origins), KnownRows.none()
    text = TrainingSet.from_starter(starter.FOLDER)
    both = pl.Series(own + text.prompts, dtype=pl.String)
    texts = sorted(set(both))
    ids = prompt_ids(both, texts)
    # Where both banks have a prompt, the user's comes first and so is the one that is kept.
    firsts = np.unique(ids, return_index=True)[1]
    prompts = PromptIndex.build(
        texts,
        np.vstack([vectors, base.vectors.prompt_vectors()])[firsts],
        np.bincount(ids, np.append(_OWN_WEIGHT * counts, text.prompt_counts)),
        Requests.stack([requests, base.vectors.requests]).take(firsts),
        np.append(origins, base.vectors.origins)[firsts],
    )
    return prompts, base.vectors.known(text, ids[len(own) :])
