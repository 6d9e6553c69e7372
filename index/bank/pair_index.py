"""A bank's pairs: which are near a new pair, and whether one is that very pair."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from ..encoder.weights import AXES
from ..tables import ORIGINAL, REWRITTEN
from ..vectors.faiss_index import FaissIndex
from ..vectors.sparse import PADDING, Postings, Sparse
from ..vectors.string_array import StringArray
from .intent_index import are_kin
from .prompt_index import NO_PROMPT, PromptIndex, by_stem

SNIPPET = 300  # characters of each text that are kept to be shown
_EXAMPLES = 3
_MOST_STEMS = 16  # that are kept of a prompt's pairs


@dataclass(frozen=True)
class KnownPair:
    original: str  # its first 300 characters
    rewritten: str
    prompt: str
    similarity: float


@dataclass(frozen=True, kw_only=True)
class KnownRows:
    """What is kept of a training set: an entry for each pair, and the stems by prompt."""

    prompt_ids: np.ndarray
    snippets: pl.DataFrame  # the two texts
    queries: np.ndarray
    checksums: np.ndarray
    stems: Sparse  # that a prompt's pairs and cue words add

    @classmethod
    def none(cls) -> "KnownRows":
        nothing, queries = np.zeros(0, np.int64), np.zeros((0, AXES), np.float32)
        return cls(
            prompt_ids=nothing,
            snippets=pl.DataFrame(schema=dict.fromkeys((ORIGINAL, REWRITTEN), pl.String)),
            queries=queries,
            checksums=nothing,
            stems=Sparse(nothing, nothing, queries[:, 0]),
        )

    def followed_by(self, other: "KnownRows") -> "KnownRows":
        return KnownRows(
            prompt_ids=np.append(self.prompt_ids, other.prompt_ids),
            snippets=pl.concat([self.snippets, other.snippets]),
            queries=np.vstack([self.queries, other.queries]),
            checksums=np.append(self.checksums, other.checksums),
            stems=Sparse.joined([self.stems, other.stems]).summed(),
        )


def telling_stems(added: Sparse, prompt_ids: np.ndarray) -> Sparse:
    """From the stems that each pair adds, those of each prompt with the highest TF-IDF."""
    stems = added.moved(prompt_ids).summed()
    idf = np.log1p(len(set(prompt_ids.tolist())) / np.bincount(stems.columns)[stems.columns])
    weights = (stems.values * idf).astype(np.float32)
    return Sparse(stems.rows, stems.columns, weights).heaviest(_MOST_STEMS)


@dataclass(frozen=True, kw_only=True)
class PairIndex:
    """A row for each pair whose prompt can be an answer."""

    prompt_ids: np.ndarray  # and then NO_PROMPT, for a padded row
    originals: StringArray
    rewrites: StringArray
    index: FaissIndex
    checksums: np.ndarray  # sorted, and so not in the order of the rows; the last is no pair's
    checksum_prompts: np.ndarray
    counts: np.ndarray  # of pairs, by prompt
    by_stem: Postings  # the prompts, by what their pairs add

    @classmethod
    def of(cls, known: KnownRows, prompts: int) -> "PairIndex":
        order = np.argsort(known.checksums, kind="stable")
        return cls(
            prompt_ids=np.append(known.prompt_ids, NO_PROMPT),
            originals=StringArray.of(known.snippets.to_series(0)),
            rewrites=StringArray.of(known.snippets.to_series(1)),
            index=FaissIndex.build(known.queries),
            checksums=np.append(known.checksums[order], 2**63 - 1),
            checksum_prompts=np.append(known.prompt_ids[order], NO_PROMPT),
            counts=np.bincount(known.prompt_ids, minlength=prompts),
            by_stem=by_stem(known.stems),
        )

    def stored_prompts(self, checksums: np.ndarray) -> np.ndarray:
        """For each pair, the prompt under which the bank holds it, or NO_PROMPT."""
        last = self.checksums.searchsorted(checksums, "right") - 1
        return np.where(self.checksums[last] == checksums, self.checksum_prompts[last], NO_PROMPT)


@dataclass(frozen=True)
class Neighbours:
    """A new pair's nearest known pairs, nearest first."""

    known: PairIndex
    prompts: PromptIndex
    rows: np.ndarray
    cosines: np.ndarray

    def examples(self, prompt: str, asks: np.ndarray) -> tuple[KnownPair, ...]:
        """The nearest that bear out an answer: they have its prompt, or kindred intents."""
        ids = self.known.prompt_ids[self.rows[self.rows != PADDING]]
        texts = self.prompts.texts.take(ids)
        kin = are_kin(self.prompts.requests.asks[ids], asks).tolist()
        near = zip(self.rows.tolist(), self.cosines.tolist(), texts, kin, strict=False)
        found = (
            KnownPair(self.known.originals[row], self.known.rewrites[row], text, round(cosine, 3))
            for row, cosine, text, is_kin in near
            if is_kin or text == prompt
        )
        return tuple(islice(found, _EXAMPLES))
