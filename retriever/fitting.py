"""Everything that is fitted to a bank, and the one function that fits it."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from ..index.embedding import NOT_ENCODED, Embedder, encoded_difference
from ..index.encoders import Encoder, Scorer, scorer_reads
from ..index.exact import unit
from ..index.files import cache_folder, digest
from ..index.lessons import OWN, WEIGHT, Lessons
from ..index.pairs import Pair
from ..index.progress import task
from ..index.prompts import Prompts, Space
from ..index.store import stored_vectors
from ..index.tables import ORIGINAL, PROMPT, REWRITTEN
from ..index.texts import Texts
from ..rerank.confidence import OWN_STRANGENESS, STARTER_STRANGENESS, Confidence
from ..rerank.decoding import choose, prune
from ..rerank.editing import Effects
from ..rerank.fusion import fuse, ranking
from ..rerank.ranker import Ranker, Trial
from ..rerank.shortlist import NO_PROMPT, Votes, fetch
from .training import Trainer

# Raise it when the same rows would be fitted differently: stored banks then fit themselves again.
# tests/test_fit_version.py fails until you do.
FIT_VERSION = 1

_FOLDS, _ORIGINAL_FOLDS = 3, 5
_MOST_TRIALS = 1_200  # a fold
_REHEARSALS = 96
_SNIPPET = 300


@dataclass(frozen=True)
class Fitted:
    embedder: Embedder
    space: Space
    prompts: Prompts
    votes: Votes
    ranker: Ranker
    confidence: Confidence
    effects: Effects
    originals: Texts  # how each known pair begins
    rewrites: Texts
    rehearsal_texts: Texts  # held-out pairs' joined candidates and vectors, to tune a carrier on
    rehearsal_targets: np.ndarray
    mean_prompt: str  # the prompt nearest the mean
    novelty: float
    open: bool
    own_pairs: int
    own_prompts: int
    left_out: dict[str, int]  # rows not learned from, by reason


def fit(lessons: Lessons, scorer: Scorer, encoder: Encoder | None, home: Path) -> Fitted:
    """`home` keeps the vectors of the user's own texts from one fit to the next."""
    rows = lessons.rows
    texts = sorted({*rows[PROMPT], *lessons.answers})
    vectors = _prompt_vectors(texts, lessons.own_prompts, scorer, home)
    prompt_of = _places(rows[PROMPT], texts)
    space = Space.fit(vectors, np.bincount(prompt_of, rows[WEIGHT].to_numpy(), len(texts)))
    answer_vectors = vectors[_places(pl.Series(lessons.answers), texts)]
    prompts = Prompts.of(lessons.answers, answer_vectors, space, scorer)

    def encode(pairs: list[Pair | None]) -> Sequence[np.ndarray]:
        return _pair_vectors(pairs, encoder, home)

    with task("Fitting the bank", _FOLDS + 3) as advance:
        answers = _places(rows[PROMPT], lessons.answers)
        trainer = Trainer(rows, answers, space.project(vectors), prompt_of, prompts, scorer, encode)
        advance(1)
        trials = []
        for fold in range(_FOLDS):
            trials += _trials(fold, trainer, lessons, space, vectors)
            advance(1)
        embedder, votes = trainer.fit_all()
        advance(2)

    ranker = Ranker.fit(trials, space.mean)
    beliefs = [
        fuse(t.shortlist, ranker(t.shortlist), prompts.texts, lessons.novelty, lessons.open)
        for t in trials
    ]
    picks = [(belief, int(ranking(belief, lessons.open)[0])) for belief in beliefs]
    central = int((answer_vectors @ space.mean).argmax())
    weights = np.array([trial.weight for trial in trials])
    scores = [
        _score(t, b.vectors[p], t.shortlist.prompts[p])
        for t, (b, p) in zip(trials, picks, strict=True)
    ]
    guesses = [_score(trial, answer_vectors[central], central) for trial in trials]
    strangeness = float(weights @ [t.strangeness for t in trials] / (weights.sum() + 1e-9))
    guess = float((weights @ guesses + 0.55) / (weights.sum() + 1)) - strangeness / 2
    rehearsed = [beliefs[place] for place in np.argsort(-weights, kind="stable")[::7][:_REHEARSALS]]
    effects = Effects.fit(texts, vectors)
    known = rows[trainer.known_pairs()]
    return Fitted(
        embedder,
        space,
        prompts,
        votes,
        ranker,
        Confidence.fit(picks, np.array(scores), weights, guess, strangeness),
        effects,
        Texts.of(known[ORIGINAL].str.head(_SNIPPET)),
        Texts.of(known[REWRITTEN].str.head(_SNIPPET)),
        Texts.of(
            prune(choose(belief, unit(belief.vector)), belief, effects.places)
            for belief in rehearsed
        ),
        np.array([unit(belief.vector) for belief in rehearsed]),
        lessons.answers[central],
        lessons.novelty,
        lessons.open,
        int(rows[OWN].sum()),
        len(lessons.own_prompts),
        lessons.cleaned.counts if lessons.cleaned else {},
    )


def _trials(
    fold: int, trainer: Trainer, lessons: Lessons, space: Space, vectors: np.ndarray
) -> list[Trial]:
    """Hold out some originals, and hide a third of the prompts.

    The held-out pairs whose prompt is hidden show a bank that lacks the true prompt, and the rest
    one that holds it, so a single reranker learns both.
    """
    rows = trainer.rows.select(ORIGINAL, PROMPT, OWN)[trainer.sample]
    held = trainer.is_pair[trainer.sample] & (_folds(rows[ORIGINAL], _ORIGINAL_FOLDS) == fold)
    unknown = _folds(rows[PROMPT], _FOLDS) == fold
    hidden = _folds(lessons.answers, _FOLDS) == fold
    own = rows[OWN].to_numpy()
    if lessons.novelty <= 0.5:  # a complete set is met whole
        unknown, hidden = unknown & False, None
    kept = np.flatnonzero(~held & ~unknown)
    tried = np.random.default_rng(fold).permutation(np.flatnonzero(held))
    if not lessons.open:
        tried = tried[np.argsort(~own[tried], kind="stable")]
    tried = tried[:_MOST_TRIALS].tolist()
    if not len(kept) or not tried:
        return []
    embedder, votes = trainer.fit(kept)
    changes, encoded = [trainer.changes[i] for i in tried], [trainer.encoded[i] for i in tried]
    embeddings = embedder.embed(changes, encoded, trainer.scorer)
    shortlists = fetch(embeddings, trainer.prompts, space, votes, hidden)
    return [
        Trial(
            shortlist,
            vectors[trainer.prompt_of[trainer.sample[place]]],
            int(trainer.answers[trainer.sample[place]]),
            1 - 0.9 * lessons.novelty if lessons.open and scorer_reads(rows[PROMPT][place]) else 1,
            1.0 if own[place] or lessons.open else 0.02,
            OWN_STRANGENESS * lessons.novelty if own[place] else STARTER_STRANGENESS,
        )
        for place, shortlist in zip(tried, shortlists, strict=True)
    ]


def _score(trial: Trial, vector: np.ndarray, answer: int) -> float:
    """Prompts that the scorer cannot read score one against each other, so those go by text."""
    score = float(vector @ trial.truth) ** 3
    return 0.4 if score > 0.999 and answer != trial.answer and trial.exactness == 1 else score


def _folds(texts: Sequence[str] | pl.Series, count: int) -> np.ndarray:
    return np.array([zlib.crc32((text or "").encode()) % count for text in texts])


def _places(prompts: pl.Series, texts: list[str]) -> np.ndarray:
    return prompts.replace_strict(texts, range(len(texts)), default=NO_PROMPT).to_numpy()


def _store(folder: Path, encoder: Encoder, *version: str) -> Path:
    model = encoder.model
    return folder / f"vectors-{digest(model.folder.name, model.revision, *version)[:12]}.sqlite"


def _prompt_vectors(
    texts: list[str], own: frozenset[str], scorer: Scorer, home: Path
) -> np.ndarray:
    """The starter bank's prompts are embedded once for all banks. A user's stay with their bank."""
    mine = np.array([text in own for text in texts])
    vectors = np.zeros((len(texts), 768), np.float32)
    for chosen, folder, whose in ((~mine, cache_folder(), "starter"), (mine, home, "your")):
        if part := [text for text, wanted in zip(texts, chosen, strict=True) if wanted]:
            label = f"Embedding {whose} prompts"
            vectors[chosen] = stored_vectors(_store(folder, scorer), part, scorer.encode, label)
    return vectors


def _pair_vectors(
    pairs: list[Pair | None], encoder: Encoder | None, home: Path
) -> Sequence[np.ndarray]:
    if encoder is None:
        return [NOT_ENCODED] * len(pairs)

    def encode(keys: list[str]) -> np.ndarray:
        return np.array([encoded_difference(Pair(*json.loads(key)), encoder) for key in keys])

    # A list of cue words has no texts, and two equal texts have a difference of zero.
    keys = [json.dumps([p.original, p.rewritten] if p else ["", ""]) for p in pairs]
    store = _store(home, encoder, str(FIT_VERSION))
    return list(stored_vectors(store, keys, encode, "Embedding pairs"))
