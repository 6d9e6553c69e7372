"""`bank tune`: search for a bank's mean prompt and carrier, within a time budget."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ...index.bank.source import MANIFEST, Bank, locked
from ...index.columns import PROMPT
from ...index.devices import Device
from ...index.errors import BankError, InputError, require_range
from ...index.files import StrPath, replacing
from ...index.models.scorer import Scorer
from ...index.progress import task
from ...index.vectors.arithmetic import unit
from ...rerank.leaderboard.tuned_texts import carried_vectors, carriers, mean_prompts
from ..fitting.models import Models
from ..fitting.refresh import open_or_fit
from ..tables import Reading, Source, check_output, label, read_named

_MEAN_PROMPT_TIME = 0.3  # the mean prompt's share of the time; the carrier gets the rest
_SAVE_SECONDS = 20
_MOST_TOWARD = 5_000


@dataclass(frozen=True)
class Tuned:
    mean_prompt: str
    mean_prompt_cosine: float  # its cosine to the mean vector
    carrier: str
    carrier_cosine: float  # the mean cosine of held-out answers that end with it to their targets
    steps: int  # search steps, over all runs


def tune(
    bank: StrPath | None = None,
    *,
    minutes: float = 5,
    toward: Source | None = None,
    seed: int = 0,
    out: StrPath | None = None,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Tuned:
    """Search for a better mean prompt and carrier, the texts that leaderboard mode builds on.

    The search starts from the bank's current texts, and saves as it goes.

    Args:
        bank: The bank's folder. None is the starter bank, which needs `out`.
        minutes: The time budget. Another call goes on from where this one stops.
        toward: A table of the prompts that you expect. Their mean replaces the bank's as the goal.
        seed: Seeds every random choice.
        out: A JSON file to write the texts to, in place of the bank.
        device: "cpu", "cuda" or "auto".
        reading: The columns of `toward`, and a file's encoding.
    """
    require_range("--minutes", minutes, 0, 10_000)
    require_range("--seed", seed, 0, 2**32)
    if bank is None and out is None:
        raise InputError("Name the bank to tune. The starter bank comes tuned.")
    if out is not None and (Path(out).suffix != ".json" or Path(out).name == MANIFEST):
        raise InputError(f"-o takes a .json file for the tuned texts, other than {MANIFEST}.")
    check_output(out, toward)
    opened = open_or_fit(bank, Models(device))
    scorer = opened.scorer
    fitted, state = opened.fitted, opened.tuned
    state["steps"] = opened.bank.tuned.get("steps", 0) if opened.bank else state.get("steps", 0)
    if toward is not None:
        state["toward"] = _mean_of(toward, reading, scorer)
    target = unit(np.array(state.get("toward", fitted.prompts.mean), np.float32))

    def save() -> None:
        if out is not None:
            with replacing(Path(out)) as draft:
                draft.write_text(json.dumps(state, indent=2) + "\n", "utf-8")
        elif opened.bank:
            with locked(opened.bank.folder):
                current = Bank.open(opened.bank.folder)  # Rows may have been added meanwhile.
                replace(current, tuned=state).commit()

    try:
        save()
    except PermissionError as error:
        raise BankError(f"{out or bank} is read-only. Tune a copy of it.") from error
    random = np.random.default_rng([seed, state["steps"]])
    search = mean_prompts(state["mean_prompt"], target, scorer, fitted.effects, random)
    _run(search, "mean_prompt", 60 * minutes * _MEAN_PROMPT_TIME, state, save)

    prefixes = list(fitted.carrier_set.prefixes)
    targets, half = fitted.carrier_set.targets, len(prefixes) // 2

    def held_out(carrier: str) -> float:
        [vectors] = carried_vectors([carrier], prefixes[half:], scorer)
        return float((vectors * targets[half:]).sum(axis=1).mean())

    best = held_out(state["carrier"]) if half else 0.0
    if half:
        trial = {"carrier": state["carrier"], "steps": 0}

        def keep_if_better() -> None:
            nonlocal best
            if (
                trial["carrier"] != state["carrier"]
                and (merit := held_out(trial["carrier"])) > best
            ):
                best, state["carrier"] = merit, trial["carrier"]
            state["steps"], trial["steps"] = state["steps"] + trial["steps"], 0
            save()

        parts = (prefixes[:half], targets[:half], scorer, fitted.effects, random)
        search = carriers(state["carrier"], *parts)
        _run(search, "carrier", 60 * minutes * (1 - _MEAN_PROMPT_TIME), trial, keep_if_better)
    cosine = float(scorer.encode([state["mean_prompt"]])[0] @ target)
    return Tuned(state["mean_prompt"], cosine, state["carrier"], best, state["steps"])


def _run(
    search: Iterator[tuple[str, float]],
    name: str,
    seconds: float,
    state: dict[str, Any],
    save: Callable[[], None],
) -> None:
    start = last = saved = time.monotonic()
    with task(f"Tuning the {name.replace('_', ' ')}", seconds) as advance:
        while last - start < seconds and (step := next(search, None)):
            state[name], state["steps"] = step[0], state["steps"] + 1
            now = time.monotonic()
            advance(now - last)
            last = now
            if now - saved > max(_SAVE_SECONDS, seconds / 10):
                save()
                saved = time.monotonic()
    save()


def _mean_of(source: Source, reading: Reading, scorer: Scorer) -> list[float]:
    prompts = read_named(source, reading, [PROMPT])[PROMPT]
    prompts = prompts.filter(prompts.str.strip_chars() != "").str.head(2_000)
    if prompts.is_empty():
        raise InputError(f"{label(source)} holds no prompt. Give the prompts that you expect.")
    prompts = prompts.sample(min(len(prompts), _MOST_TOWARD), seed=0)
    with task("Embedding the expected prompts"):
        return [round(value, 6) for value in scorer.encode(prompts.to_list()).mean(axis=0).tolist()]
