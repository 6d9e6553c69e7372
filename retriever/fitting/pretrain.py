"""Learn from the starter bank's text. scripts/pretrain runs this, to make the file that ships.

The encoder was trained on the starter pairs, so the later stages are fitted on the pairs in
index/starter/unseen/, which it never saw.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ...index import starter
from ...index.bank import derived, text_vectors
from ...index.bank.head import Head
from ...index.bank.pair_index import PairIndex
from ...index.bank.prompt_index import NO_PROMPT, Origin, PromptIndex, Requests
from ...index.columns import PROMPT
from ...index.encoder.embedded import EmbeddedPairs
from ...index.encoder.weights import prompt_space
from ...index.files import cache_folder
from ...index.intents.arrays import indicators, wording_texts
from ...index.intents.asked import asked
from ...index.progress import log
from ...index.text.keywords import keyword_stems
from ...index.text.words import stem
from ...index.vectors.arithmetic import unit
from ...index.vectors.rounded import Rounded
from ...rerank.beliefs import Beliefs
from ...rerank.candidates import Candidates, Source
from ...rerank.foreign import Typicality
from ...rerank.fusion import Fusion
from ...rerank.intents import IntentModel
from ...rerank.leaderboard.word_effects import WordEffects
from ...rerank.ranker import PRIOR, HeldOut, Ranker
from ...rerank.readable import reranker
from ...rerank.readable.choice import Chooser, line_up
from ...rerank.readable.expected_score import STARTER_DOMAIN_SHIFT, UNFITTED
from ...rerank.readable.grader import Grader
from ...rerank.readable.proposals import wording_table
from ...rerank.readable.wording import as_prompt
from ...rerank.shortlists import Shortlists, fetch
from .cross_validation import Judged
from .known_pairs import read_pairs
from .models import Models
from .pretrained import FIT_VERSION, Pretrained, StarterVectors, shipped_file, source_digest
from .training_set import TrainingSet, prompt_ids

# Two prompts are near copies above this cosine, taken after subtracting the mean prompt.
_NEAR_COPY = 0.85


def pretrained(models: Models) -> Pretrained:
    """Load the shipped pretraining or, if the starter bank was edited, redo it and cache it."""
    cached = cache_folder() / "pretrained.npz"
    for file in (shipped_file(), cached):
        if (found := derived.load_archive(file, Pretrained)) and found.source == source_digest():
            return found
    log.info("The starter bank's text has changed. Learning it takes some minutes.")
    found = pretrain(models)
    derived.save_archive(cached, found)
    return found


def pretrain(models: Models) -> Pretrained:
    text = TrainingSet.from_starter(starter.FOLDER)
    vectors = _embed_starter(text, models)
    prompts = PromptIndex.build(
        text.prompts,
        vectors.prompt_vectors(),
        text.prompt_counts,
        vectors.requests,
        vectors.origins,
    )
    pairs = PairIndex.build(vectors.known(text, np.arange(len(prompts))), len(prompts))
    intents, unseen = _shortlist_unseen(prompts, pairs, models)
    ranker = Ranker(PRIOR).fit([unseen])
    fusion = Fusion(1.0, True, Typicality.none())
    table = Candidates.from_bank(prompts)
    chooser = _fit_chooser(unseen, fusion.beliefs(unseen.shortlists, ranker), table, models)
    judged = Judged.from_folds([unseen], ranker, fusion, chooser, table)
    return Pretrained(
        source=source_digest(),
        vectors=vectors,
        intents=intents,
        ranker=ranker,
        chooser=chooser,
        expected_score=UNFITTED.fit(judged.for_score, judged.scores, STARTER_DOMAIN_SHIFT),
        effects=WordEffects.fit(text.prompts, _vectors(text.prompts, models)),
        carrier_set=judged.carrier_set,
    )


def _vectors(prompts: Sequence[str], models: Models) -> np.ndarray:
    """The prompts' scorer vectors, of shape (prompts, 768)."""
    return models.scorer.encode_cached(prompts, cache_folder())


def _compact(prompts: Sequence[str], models: Models) -> np.ndarray:
    """The prompts' compact vectors, of shape (prompts, AXES + 1)."""
    return prompt_space().compact(_vectors(prompts, models))


def _as_candidates(prompts: pl.Series, models: Models) -> Candidates:
    return Candidates.from_texts(prompts.to_list(), _compact(prompts.to_list(), models))


def _embed(rows: pl.DataFrame, models: Models) -> EmbeddedPairs:
    pairs, cache = read_pairs(rows), text_vectors.PairCache(cache_folder(), FIT_VERSION)
    return EmbeddedPairs(pairs, cache.embeddings(pairs, models.encoder))


def _embed_starter(text: TrainingSet, models: Models) -> StarterVectors:
    embedded = _embed(text.rows, models)
    return StarterVectors(
        coordinates=Rounded.from_vectors(
            prompt_space().coordinates(_compact(text.prompts, models))
        ),
        requests=Requests.from_prompts(text.prompts, list(map(asked, text.prompts))),
        origins=_origins(text, embedded),
        queries=Rounded.from_vectors(embedded.embeddings.queries),
        checksums=embedded.checksums,
    )


def _origins(text: TrainingSet, embedded: EmbeddedPairs) -> np.ndarray:
    """Each starter prompt's `Origin`, of shape (prompts,).

    A prompt is tied to its pair if it has a quotation or a keyword of the original, unless the
    starter bank also lists it as a prompt on its own.
    """
    tied = {
        prompt
        for prompt, pair in zip(text.rows[PROMPT], embedded.pairs, strict=True)
        if '"' in prompt or not keyword_stems(prompt).isdisjoint(map(stem, pair.words[0]))
    }.difference(starter.prompts(starter.FOLDER)[PROMPT])
    return np.array([Origin.TIED if p in tied else Origin.STARTER for p in text.prompts], np.int8)


def _without_near_copies(lists: Shortlists, truths: Candidates) -> Shortlists:
    """The shortlists without near copies of the true prompt, wherever that prompt has details.

    One model wrote all our prompts, so the bank often holds a near copy of an unseen one. It would
    not hold one of a stranger's prompt, and the reranker must not learn to count on that.
    """
    prompts = lists.prompts
    true = unit(truths.vectors - prompts.centre)
    is_copy = np.vecdot(unit(prompts.compact[lists.ids] - prompts.centre), true) > _NEAR_COPY
    is_copy &= truths.has_details
    return replace(lists, ids=np.where(is_copy, NO_PROMPT, lists.ids))


def _shortlist_unseen(
    prompts: PromptIndex, pairs: PairIndex, models: Models
) -> tuple[IntentModel, HeldOut]:
    rows = starter.pairs(starter.FOLDER, "unseen")
    embedded, truths = _embed(rows, models), _as_candidates(rows[PROMPT], models)
    intent_model = IntentModel.fit(embedded, indicators(truths.asks))
    truths = truths.select(np.s_[:, None])
    estimates = Head.none().predict(embedded, text_vectors.differences(embedded.pairs, None))
    shortlists = fetch(embedded, intent_model.predict(embedded), estimates, prompts, pairs)
    return intent_model, HeldOut(
        shortlists=_without_near_copies(shortlists, truths),
        true_ids=prompt_ids(rows[PROMPT], list(prompts.texts)),
        truths=truths,
        exactness=np.full(len(rows), 0.1),
    )


def _fit_chooser(unseen: HeldOut, beliefs: Beliefs, table: Candidates, models: Models) -> Chooser:
    """Fit the grader to the graded answers, and then the reranker to the grader's predictions."""
    graded = starter.grades(starter.FOLDER)
    answers, truths = (_as_candidates(graded[name], models) for name in ("answer", PROMPT))
    grader = Grader.fit(answers, truths, graded["grade"].to_numpy())
    wording_vectors = _compact(wording_texts(), models)
    lineup = line_up(beliefs, table, wording_table(wording_vectors))
    features, candidates = reranker.measure(beliefs, lineup, grader), lineup.candidates
    # Candidates that were read off the pair have only stand-in vectors. Embed them for grading.
    read = candidates.sources > Source.INTENTS
    texts = zip(candidates.prompts[read], candidates.sources[read], strict=True)
    vectors = _compact([as_prompt(*text, "text") for text in texts], models)
    exact = Candidates.from_texts(candidates.prompts[read].tolist(), vectors)
    candidates.keys[read], candidates.distances[read] = exact.keys, exact.distances
    candidates.vectors[read] = vectors
    wrong, usable = (grades[..., 0] for grades in grader.predict(candidates, unseen.truths))
    both = candidates.vectors, unseen.truths.vectors
    closeness = np.vecdot(*both) ** 3 + np.vecdot(*(unit(v - prompt_space().centre) for v in both))
    fitted = reranker.Reranker.fit(grader, features, lineup.allowed, wrong, usable, closeness)
    return Chooser(fitted, wording_vectors, names_kinds=True)


def ship() -> None:
    derived.save_archive(shipped_file(), pretrain(Models("cpu")))
