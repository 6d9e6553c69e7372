"""The encoder in torch, for training. graph.py builds the same network for answering."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from ..intents.table import INTENTS
from ..models.hub import downloads_for
from ..models.published import MINI_LM, PUBLISHED
from .inputs import FIRST_REWRITE_ROLE, NUMBERS, ROLES
from .tokens import LOOKS
from .weights import AXES, ECHO_SHARE, HIDDEN, MARK_SCALE, NUMBERS_SHARE, STATUSES, Weights

_SPACE = {"mean": (768,), "axes": (768, AXES), "spread": (1,)}
_SIDE = 64  # the width of the layer that reads the numbers


class Outputs(NamedTuple):
    """The network's outputs, each with a row for each pair."""

    hidden: Tensor
    query: Tensor
    coordinates: Tensor  # of the prompt
    intents: Tensor  # logits, as are the next two
    status: Tensor
    words: Tensor  # for each token, whether its word is one of the prompt's


class Network(nn.Module):
    mean: Tensor
    axes: Tensor
    spread: Tensor

    def __init__(self) -> None:
        """Load MiniLM as published, and add untrained layers around it."""
        super().__init__()
        self.body: Any = AutoModel.from_pretrained(
            MINI_LM,
            revision=PUBLISHED[MINI_LM].revision,
            cache_dir=downloads_for(MINI_LM),
            add_pooling_layer=False,
            attention_probs_dropout_prob=0.0,  # dropout here would double CPU time on long pairs
        )
        # The word embeddings are frozen, so they need not ship with our weights.
        width = self.body.get_input_embeddings().requires_grad_(False).embedding_dim
        self.roles, self.looks = nn.Embedding(ROLES, width), nn.Embedding(LOOKS, width)
        self.numbers = nn.Linear(NUMBERS, width, bias=False)
        for layer in (self.roles, self.looks, self.numbers):
            nn.init.normal_(layer.weight, std=0.02)
        self.norm, self.attend = nn.LayerNorm(width), nn.Linear(width, 1)
        self.side = nn.Sequential(nn.Linear(NUMBERS, _SIDE), nn.GELU())
        self.mix = nn.Sequential(nn.Linear(3 * width + _SIDE, HIDDEN), nn.GELU(), nn.Dropout(0.1))
        self.query, self.vector = nn.Linear(HIDDEN, AXES), nn.Linear(HIDDEN, AXES)
        self.echo, self.key = nn.Linear(width, AXES, bias=False), nn.Linear(AXES, AXES)
        self.intents = nn.Linear(HIDDEN, len(INTENTS))
        self.status, self.words = nn.Linear(HIDDEN, len(STATUSES)), nn.Linear(width, 1)
        self.ending = nn.Linear(width, len(STATUSES), bias=False)
        nn.init.zeros_(self.ending.weight)
        for layer in (self.intents, self.words):  # most of their labels are "no"
            nn.init.constant_(layer.bias, -5)
        for name, shape in _SPACE.items():
            self.register_buffer(name, torch.zeros(shape))

    def forward(
        self, ids: Tensor, mask: Tensor, roles: Tensor, looks: Tensor, numbers: Tensor
    ) -> Outputs:
        """The arguments are those that `Inputs.arrays` returns."""
        whole = NUMBERS_SHARE * self.numbers(numbers).unsqueeze(1)
        marks = MARK_SCALE * (self.roles(roles) + self.looks(looks) + whole)
        read = self.body(
            inputs_embeds=self.body.get_input_embeddings()(ids) + marks, attention_mask=mask
        )
        states = self.norm(read.last_hidden_state)
        # Three weighted means of the tokens: the original's, the rewrite's, and a learned one.
        in_rewrite = mask * (roles >= FIRST_REWRITE_ROLE)
        sides = functional.normalize(torch.stack([mask - in_rewrite, in_rewrite], 1).float(), 1, 2)
        attention = (self.attend(states).mT.float() - 1e4 * (1 - mask.unsqueeze(1))).softmax(2)
        pooled = torch.cat([sides, attention], 1) @ states
        hidden = self.mix(torch.cat([pooled.flatten(1), self.side(numbers)], 1))
        # The echo is a skip connection for words that the rewrite takes from its prompt.
        echo = self.echo(pooled[:, 2])
        # The state of the rewrite's last token shows whether the reply was cut off.
        last = states[torch.arange(len(states)), mask.sum(1) - 2]
        return Outputs(
            hidden=hidden,
            query=functional.normalize((self.query(hidden) + echo).float()),
            coordinates=self.vector(hidden) + ECHO_SHARE * echo,
            intents=self.intents(hidden),
            status=self.status(hidden) + self.ending(last),
            words=self.words(states).squeeze(2),
        )

    def coordinates(self, vectors: Tensor) -> Tensor:
        """The prompts' PCA coordinates, (prompts, AXES), from scorer vectors, (prompts, 768)."""
        return (vectors - self.mean) @ self.axes / self.spread

    def keys(self, coordinates: Tensor) -> Tensor:
        return functional.normalize(self.key(coordinates))

    def load_weights(self, weights: Weights) -> None:
        """Load the given weights. A layer that they lack stays as it is."""
        self.load_state_dict({k: torch.tensor(v) for k, v in weights.items()}, strict=False)

    def weights(self) -> Weights:
        state = self.state_dict().items()
        return {k: v.cpu().numpy() for k, v in state if "word_embeddings" not in k}
