"""The probability that a regularity was asked for, and is not only what rewrites do anyway.

It is a logistic regression, with an offset for each rule. scripts/pretrain fits it to model-written
instructions whose parts are known (index/starter/instructions/), and writes priors.json.
"""

import json
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from ...index.vectors.arithmetic import sigmoid
from .regularity import Observed, Tried
from .requests import REQUEST

Features = dict[str, float]

FILE = Path(__file__).with_name("priors.json")
_MOST_COUNTED = 8  # more pairs add no weight, since the training instructions have only eight
_FIXED = ("fixed", "fields")  # these kinds of rule suggest that a product's house rules apply
_RULE_SCALE = 1.5  # higher lets a rule's own offset stray further from its kind's


def describe(found: Sequence[Tried], pairs: Sequence[Observed]) -> list[Features]:
    """The regression's features for each regularity that was found in one group."""
    wording, length = np.median([(p.change.wording, p.change.length) for p in pairs], axis=0)
    fixed = sum(tried.part.kind in _FIXED for tried in found)
    others = sum(tried.part.kind != REQUEST for tried in found)
    of_group = {
        "fixed text": min(fixed, 1),
        "regularities": math.log1p(others) - 1.5,
        "wording": 3 * (wording - 0.5),
        "shrinks": 3 * min(max(-length, 0), 0.7),
    }
    described = []
    for tried in found:
        part, total = tried.part, max(tried.yes + tried.no, 1)
        own = {
            "yes": math.log(min(max(tried.yes, 1), _MOST_COUNTED) / 5),
            "no": 5 * tried.no / total,
            "before": 3 * tried.before,
        }
        shared = (own | of_group).items()
        family = REQUEST if part.kind == REQUEST else "any rule"
        features = {f"{scope}: {name}": v for scope in (family, part.kind) for name, v in shared}
        features |= {f"{part.kind}: {name}": value for name, value in part.signals.items()}
        features |= {
            family: 3,
            part.kind: 3,
            f"{part.kind} / {part.rule or part.wording}": _RULE_SCALE,
        }
        if part.kind == REQUEST:  # a vague request is seldom all that a product asks
            features[f"{REQUEST} / {part.rule}, by regularities"] = of_group["regularities"]
        described.append({name: float(value) for name, value in features.items()})
    return described


def probability(features: Features, weights: Features | None = None) -> float:
    weights = weights or _shipped()
    return float(sigmoid(np.array(sum(v * weights.get(name, 0) for name, v in features.items()))))


def fit(features: Sequence[Features], labels: Sequence[bool]) -> Features:
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    table = DictVectorizer(sparse=False)
    model = LogisticRegression(C=0.7, fit_intercept=False, max_iter=1000)
    weights = np.asarray(model.fit(table.fit_transform(features), labels).coef_)[0].round(3)
    return dict(zip(table.feature_names_, weights.tolist(), strict=True))


@cache
def _shipped() -> Features:
    return json.loads(FILE.read_text("utf-8"))
