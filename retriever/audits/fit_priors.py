"""Learn how probable it is that a regularity was asked for. scripts/pretrain runs this."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from ...index import starter
from ...index.intents.asked import asked
from ...index.intents.table import FAMILY, INTENTS
from ...rerank.instruction import priors
from ...rerank.instruction.assemble import candidates
from ...rerank.instruction.regularity import Regularity
from ...rerank.instruction.requests import REQUEST
from ..groups import Group
from ..options import Options
from ..pipeline import embedding_once
from ..recoverer import Recoverer

Pairs = list[tuple[str, str]]
Judge = Callable[[Regularity], bool | None]  # whether a part was asked for, if that is known

_PAIRS = 8


@embedding_once()
def ship_priors() -> None:
    """Fit the priors to the starter bank's instructions, and write priors.json.

    Each instruction is audited on all of its pairs and on two smaller sets of them, so that the
    weights also learn what fewer pairs are worth.
    """
    pipeline, features, labels = Recoverer.load(device="cpu").pipeline, [], []
    for pairs, judge in [*_instructions(), *_single_requests()]:
        groups = list(map(Group, (pairs, pairs[:6], pairs[5:])))
        pipeline.run(groups, Options(top=1))
        for group in (group for group in groups if group.kept):
            found = candidates(group.observed, group.answer, pipeline)
            for tried, described in zip(found, priors.describe(found, group.observed), strict=True):
                if (label := judge(tried.part)) is not None:
                    features.append(described)
                    labels.append(label)
    priors.FILE.write_text(json.dumps(priors.fit(features, labels), indent=0) + "\n", "utf-8")


def _instructions() -> Iterator[tuple[Pairs, Judge]]:
    for known in starter.instructions(starter.FOLDER / "instructions"):
        yield known.pairs, lambda part, labels=known.labels: labels.get(part.wording)


def _single_requests() -> Iterator[tuple[Pairs, Judge]]:
    """For each intent that enough unseen pairs ask for alone, eight of them.

    Without these, the many instructions that only polish would make any small edit a polish.
    """
    by_intent: dict[tuple[int, ...], Pairs] = defaultdict(list)
    for original, rewritten, prompt, _ in starter.pairs(starter.FOLDER, "unseen").rows():
        by_intent[asked(prompt).intents].append((original, rewritten))
    for intents, pairs in by_intent.items():
        if len(intents) == 1 and len(pairs) >= _PAIRS:
            yield pairs[:_PAIRS], partial(_is_asked, INTENTS[FAMILY[intents[0]]].name)


def _is_asked(family: str, part: Regularity) -> bool | None:
    """Only requests are labelled: a rule may well follow from the intent."""
    return part.topic == family if part.kind == REQUEST else None
