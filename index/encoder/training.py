"""Train the pair encoder. scripts/train runs this, and docs/training.md describes it."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import polars as pl
import torch
from torch import Tensor
from torch.nn import functional

from ..columns import ORIGINAL, REWRITTEN
from ..errors import InputError, first_line
from ..files import cache_folder, digest, file_digest, replacing
from ..intents.arrays import indicators, padded
from ..intents.asked import asked
from ..intents.table import FAMILIES, INTENTS
from ..models.encoders import Encoder
from ..models.published import MINI_LM
from ..models.scorer import Scorer
from ..progress import log
from ..text.keywords import keyword_stems
from ..text.words import stem, words
from . import inputs
from .examples import Example, Examples
from .network import Network
from .tokens import Splitter
from .weights import AXES, SHARPNESS, SHIPPED, STATUSES, read_weights, write_weights

_LOSS_SHARES = {"intents": 0.5, "family": 0.5, "vector": 6, "query": 0.6, "status": 2, "words": 0.3}
_NEGATIVES = 4_096  # the rival prompts in a step, from which each query must tell its own
# Examples for this many steps are drawn and sorted by length at once, so that little is padding.
_STEPS_A_DRAW = 8
PARTS = 4  # a step's batch is split into this many parts, each of examples of like length
_MASKED, _MASK = 0.05, 103  # the share of tokens that are hidden, and MiniLM's id for those
# The share of the steps that warm up, and how many times as fast the new layers learn as MiniLM's.
_WARM_UP, _NEW_LAYERS = 0.06, 5
_TEACHER_SHARE = 0.65  # the teacher's weight in the labels of a pair that it has judged
_SAVE_SECONDS = 120


class Part(NamedTuple):
    """Part of a step's batch: examples of like length, which are padded together."""

    examples: list[Example]
    arrays: tuple[np.ndarray, ...]  # the network's inputs
    spans: np.ndarray  # as in `Inputs`


@dataclass(frozen=True)
class Run:
    """A training run's settings. An interrupted run resumes only if all of them are the same."""

    start: str = str(SHIPPED)  # a weights file, or "base"
    share: float = 0.25  # the share of the draws that go to the tables of further pairs
    teacher: str = ""  # a Parquet table of other models' intents and estimates for some pairs
    steps: int = 1_500
    batch: int = 64
    rate: float = 1.2e-4
    seed: int = 0


class Teacher:
    """Soft labels from other models.

    Hard labels would teach that a rewrite shows its prompt exactly, which it seldom does.
    """

    def __init__(self, path: str, network: Network) -> None:
        self._rows: dict[tuple[str, ...], int] = {}
        if not path:
            return
        try:
            table = pl.read_parquet(path)
            self._rows = {pair: row for row, pair in enumerate(table[ORIGINAL, REWRITTEN].rows())}
            intents = table["intents"].cast(pl.Array(pl.Float32, len(INTENTS)))
            estimates = table["estimate"].cast(pl.Array(pl.Float32, len(network.mean)))
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{path}: {first_line(error)}. See docs/training.md.") from error
        self._intents, vectors = (
            torch.tensor(column.to_numpy(), device=network.mean.device)
            for column in (intents, estimates)
        )
        self._coordinates = network.coordinates(vectors)

    def soften(self, examples: list[Example], intents: Tensor, coordinates: Tensor) -> None:
        """Move the examples' labels toward the teacher's, in place."""
        for at, example in enumerate(examples):
            if (row := self._rows.get(example[:2])) is not None:
                intents[at].lerp_(self._intents[row], _TEACHER_SHARE)
                coordinates[at].lerp_(self._coordinates[row], _TEACHER_SHARE)


class Trainer:
    def __init__(self, run: Run, device: str, tables: Sequence[pl.DataFrame] = ()) -> None:
        torch.manual_seed(run.seed)
        self.run, self.device, self.examples = run, device, Examples(tables, run.share)
        self.splitter, self.network = Splitter(Encoder(MINI_LM, "cpu").tokenizer), Network()
        prompts = self.examples.prompts
        vectors = torch.tensor(Scorer().encode_cached(prompts, cache_folder()))
        if run.start == "base":
            _fit_axes(self.network, vectors)
        else:
            self.network.load_weights(read_weights(Path(run.start)))
        network = self.network.to(device).train()
        self.rows = {prompt: row for row, prompt in enumerate(prompts)}
        self.coordinates = network.coordinates(vectors.to(device))
        labels = indicators(padded([asked(prompt).intents for prompt in prompts]))
        self.intents = torch.tensor(labels, device=device)
        self.teacher = Teacher(run.teacher, network)
        body, new = [], []
        for name, parameter in network.named_parameters():
            if parameter.requires_grad:
                (body if name.startswith("body") else new).append(parameter)
        groups = [{"params": body}, {"params": new}]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)

    def batches(self, first_step: int) -> list[list[Part]]:
        """The parts of each of the next _STEPS_A_DRAW steps, fixed by the seed and `first_step`."""
        random = Random(f"{self.run.seed} {first_step}")
        drawn = [self.examples.draw(random) for _ in range(_STEPS_A_DRAW * self.run.batch)]
        given = inputs.pair_inputs(self.splitter, [(e.original, e.rewritten) for e in drawn])
        parts = []
        for rows in np.array_split(given.lengths.argsort(kind="stable"), _STEPS_A_DRAW * PARTS):
            rows, length = rows.tolist(), int(given.lengths[rows[-1]])
            examples = [drawn[row] for row in rows]
            parts.append(Part(examples, given.arrays(rows, length), given.spans[rows, :length]))
        order = random.sample(range(_STEPS_A_DRAW), _STEPS_A_DRAW)
        return [parts[step::_STEPS_A_DRAW] for step in order]

    def step(self, number: int, parts: list[Part]) -> dict[str, float]:
        """Learn from one batch, and return its losses."""
        done, random = (number + 1) / self.run.steps, Random(f"{self.run.seed} rivals {number}")
        rate = self.run.rate * min(done / _WARM_UP, (1 - number / self.run.steps) / (1 - _WARM_UP))
        for group, factor in zip(self.optimizer.param_groups, (1, _NEW_LAYERS), strict=True):
            group["lr"] = factor * rate
        torch.manual_seed(random.getrandbits(32))
        # Rivals are drawn as often as they are asked for, so a query learns no prior of its own.
        rivals = [self.rows[self.examples.draw_pair(random).prompt] for _ in range(_NEGATIVES)]
        totals = dict.fromkeys(_LOSS_SHARES, 0.0)
        for part in parts:
            losses = self.losses(part, rivals)
            total = torch.stack([share * losses[name] for name, share in _LOSS_SHARES.items()])
            (total.sum() / self.run.batch).backward()
            totals = {name: totals[name] + losses[name].item() / self.run.batch for name in totals}
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return totals

    def losses(self, part: Part, rivals: list[int]) -> dict[str, Tensor]:
        """Each loss by name, summed over the part's examples. `rivals` are rows of prompts."""
        examples, (ids, mask, roles, looks, numbers) = part.examples, map(self._tensor, part.arrays)
        ids[(torch.rand(mask.shape, device=self.device) < _MASKED) & (roles > 0)] = _MASK
        with torch.autocast(self.device, torch.bfloat16, enabled=_has_bfloat16(self.device)):
            out = self.network(ids, mask, roles, looks, numbers)
        statuses = self._tensor([STATUSES.index(example.status) for example in examples])
        asks = self._tensor([bool(example.prompt) for example in examples])
        rows = [self.rows[example.prompt] for example in examples if example.prompt]
        intents = out.intents[asks].float()
        labels = self.intents[rows]
        true = self.coordinates[rows]
        self.teacher.soften(
            [example for example in examples if example.prompt], labels, soft := true.clone()
        )
        query, families = out.query[asks], self._tensor(FAMILIES)
        own = (query * self.network.keys(true)).sum(1, keepdim=True)
        logits = SHARPNESS * torch.cat(
            [own, query @ self.network.keys(self.coordinates[rivals]).T], 1
        )
        in_prompt = self._tensor(list(map(_in_prompt, examples, part.spans))).float()
        in_rewrite = (roles >= inputs.FIRST_REWRITE_ROLE) & asks[:, None]
        binary = functional.binary_cross_entropy_with_logits
        return {
            "intents": binary(intents, labels, reduction="sum"),
            "family": functional.cross_entropy(
                intents[:, families], functional.normalize(labels[:, families], 1), reduction="sum"
            ),
            "vector": (out.coordinates[asks].float() - soft).square().mean(1).sum(),
            "query": -logits.log_softmax(1)[:, 0].sum(),
            "status": functional.cross_entropy(out.status.float(), statuses, reduction="sum"),
            "words": binary(out.words[in_rewrite].float(), in_prompt[in_rewrite], reduction="sum"),
        }

    def _tensor(self, values: np.ndarray | list) -> Tensor:
        return torch.tensor(np.asarray(values), device=self.device)


def train(run: Run, out: Path, device: str, tables: Sequence[pl.DataFrame] = ()) -> None:
    """Train, and write the weights to `out`. A checkpoint in the cache lets the run resume."""
    trainer = Trainer(run, device, tables)
    files = [
        file_digest(Path(name)) for name in (run.start, run.teacher) if name not in ("", "base")
    ]
    rows = trainer.examples.table.hash_rows().to_numpy().tobytes()
    checkpoint = cache_folder() / f"training-{digest(repr(asdict(run)), *files, rows)}.pt"
    first, saved, recent = 0, time.monotonic(), []
    if checkpoint.exists():
        first, network, optimizer = torch.load(checkpoint, device)
        trainer.network.load_state_dict(network)
        trainer.optimizer.load_state_dict(optimizer)
        log.info("Resuming at step %d.", first)
    for number in range(first, run.steps, _STEPS_A_DRAW):
        steps = zip(range(number, run.steps), trainer.batches(number), strict=False)
        recent += [trainer.step(*step) for step in steps]
        if time.monotonic() - saved >= _SAVE_SECONDS:
            done = number + _STEPS_A_DRAW
            with replacing(checkpoint) as draft:
                torch.save(
                    (done, trainer.network.state_dict(), trainer.optimizer.state_dict()), draft
                )
            means = (f"{name} {np.mean([r[name] for r in recent]):.3f}" for name in _LOSS_SHARES)
            log.info("Step %d of %d. Losses: %s.", done, run.steps, ", ".join(means))
            saved, recent = time.monotonic(), []
    write_weights(out, trainer.network.weights())
    checkpoint.unlink(missing_ok=True)
    log.info("Wrote %s.", out)


def _in_prompt(example: Example, spans: np.ndarray) -> list[bool]:
    """For each token, whether its word is a keyword of the prompt that the original lacks.

    `spans` is (tokens, 2), and is read as offsets in the rewrite.
    """
    wanted = keyword_stems(example.prompt) - set(map(stem, words(example.original)))
    return [stem(example.rewritten[start:end].lower()) in wanted for start, end in spans.tolist()]


def _fit_axes(network: Network, vectors: Tensor) -> None:
    """Set the network's axes to the PCA of the prompts' vectors, with one scale for all axes."""
    network.mean = vectors.mean(0)
    centred = vectors - network.mean
    network.axes = torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -AXES:].flip(1)
    network.spread = (centred @ network.axes).std().reshape(1)


def _has_bfloat16(device: str) -> bool:
    """Whether the device has native bfloat16. Emulated, it is slower than float32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
