"""The pair encoder: a pair's change, as features, through kernel ridge regression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..models.encoders import Encoder
from ..models.scorer import Scorer
from ..text.pair import Pair
from ..vectors.arithmetic import log_softmax, unit
from ..vectors.pca import AXES
from .change import Change
from .features import Described, FeatureScaler
from .kernel_ridge import KernelRegression
from .landmarks import Landmarks
from .pair_encoder import Embeddings

_NEAREST = 3  # landmarks, whose similarity is a change's familiarity


@dataclass(frozen=True, kw_only=True)
class KernelModel:
    """The part of the encoder that is fitted, and stored with a bank."""

    scaler: FeatureScaler
    landmarks: Landmarks  # the starter bank's, and then the bank's own
    regression: KernelRegression  # to PCA coordinates and the intents
    class_prompts: np.ndarray
    classifier: KernelRegression  # from the bank's own landmarks to the classes' logits


@dataclass(frozen=True)
class KernelEncoder:
    model: KernelModel
    scorer: Scorer  # for its static word vectors
    text_encoder: Encoder | None = None  # from `--encoder`

    def embed(self, pairs: Sequence[Pair]) -> Embeddings:
        changes = list(map(Change.of, pairs))
        encoded = encoded_differences(pairs, self.text_encoder)
        return self.embed_changes(changes, self.model.scaler(changes, self.scorer, encoded))

    def embed_changes(self, changes: Sequence[Change], described: Described) -> Embeddings:
        model = self.model
        similarity = model.landmarks.similarity(described.features)
        outputs, count = model.regression(similarity), similarity.shape[1]
        own = similarity[:, count - len(model.classifier.coefficients) :]
        return Embeddings(
            checksums=np.array([change.checksum for change in changes]),
            estimates=outputs[:, :AXES],
            intents=outputs[:, AXES:],
            checked=[change.checked for change in changes],
            stated=[change.stated for change in changes],
            unrelated=[c.overlap.unrelated(self.scorer) if c.overlap else 0 for c in changes],
            keys=described.features.keys,
            measures=described.measures,
            stems=described.stems,
            meanings=described.meanings,
            class_prompts=model.class_prompts,
            classes=log_softmax(model.classifier(own)),
            familiarity=np.sort(similarity)[:, -_NEAREST:].mean(axis=1),
        )


def encoded_differences(pairs: Sequence[Pair], encoder: Encoder | None) -> np.ndarray:
    """A row for each pair; of no width without an encoder."""
    if encoder is None:
        return np.zeros((len(pairs), 0), np.float32)
    whole = encoder.encode_whole
    return np.array([unit(whole(pair.rewritten) - whole(pair.original)) for pair in pairs])
