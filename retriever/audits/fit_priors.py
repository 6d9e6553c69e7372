"""Learn how probable it is that a regularity was asked for. scripts/pretrain runs this."""

import json

from ...index import starter
from ...rerank.instruction import priors
from ...rerank.instruction.assemble import candidates
from ..groups import Group
from ..options import Options
from ..pipeline import embedding_once
from ..recoverer import Recoverer


@embedding_once()
def ship_priors() -> None:
    """Fit the priors to the starter bank's instructions, and write priors.json.

    Each instruction is audited on all of its pairs and on two smaller sets of them, so that the
    weights also learn what fewer pairs are worth.
    """
    pipeline, features, labels = Recoverer.load(device="cpu").pipeline, [], []
    for known in starter.instructions(starter.FOLDER / "instructions"):
        groups = list(map(Group, (known.pairs, known.pairs[:6], known.pairs[5:])))
        pipeline.run(groups, Options(top=1))
        for group in (group for group in groups if group.kept):
            found = candidates(group.observed, group.answer, pipeline)
            for tried, described in zip(found, priors.describe(found, group.observed), strict=True):
                if tried.part.wording in known.labels:
                    features.append(described)
                    labels.append(known.labels[tried.part.wording])
    priors.FILE.write_text(json.dumps(priors.fit(features, labels), indent=0) + "\n", "utf-8")
