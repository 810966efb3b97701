"""The energy stream: how likely each position of the axes is in a state."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from playmimic.training.evolute.encoders import Seen
from playmimic.training.evolute.fakes import (
    Mixture,
    Positions,
    Proposal,
    Shaped,
    as_features,
    noise_width,
)
from playmimic.training.evolute.pointer import Pointer
from playmimic.training.settings import Settings


class Context(NamedTuple):
    """The state's part of the energy, worked out once for all candidates."""

    first_layer: Tensor
    guess: Mixture | None


class Energy(nn.Module):
    def __init__(
        self, inputs: int, shaped: Shaped, pointer: Pointer | None, settings: Settings
    ) -> None:
        super().__init__()
        width = settings.energy_width
        self.axes, self.slots = shaped.usable.shape
        self.fakes, self.corrects = settings.fakes, settings.log_q
        self.shaped = shaped
        self.proposal = Proposal(inputs, shaped) if settings.proposal else None
        self.pointer = pointer
        # One layer over state and action joined is the sum of a layer over each.
        self.of_state = nn.Linear(inputs, width)
        self.of_action = nn.Linear(self.axes * (1 + self.slots), width, bias=False)
        self.layers = nn.Sequential(
            nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 1, bias=False)
        )

    def forward(self, seen: Seen) -> Context:
        guess = self.proposal(seen.features) if self.proposal else None
        if guess and self.pointer and seen.columns:
            guess = self.pointer(guess, seen.features, seen.columns)
        return Context(self.of_state(seen.features), guess)

    def log_p(self, context: Context, at: Positions) -> Tensor:
        """Minus the energy. With a proposal, the layers only have to correct its guess."""
        learned = self._learned(context, at)
        return learned + context.guess.log_density(at) if context.guess else learned

    def candidates(self, context: Context, noise: Tensor) -> tuple[Positions, Tensor, Tensor]:
        """Positions to choose from in play, with log p and log q."""
        if context.guess is None:
            drawn = self.shaped.draw(noise)
            return drawn, self._learned(context, drawn), self.shaped.log_density(drawn)
        drawn = self.shaped.settle(*context.guess.draw(noise))
        log_q = context.guess.log_density(drawn)
        return drawn, self._learned(context, drawn) + log_q, log_q

    def loss(self, context: Context, true: Positions) -> Tensor:
        """InfoNCE: tell the true position, which comes first, from the fakes."""
        noise = torch.rand(
            len(true.offsets), self.fakes, noise_width(self.axes), device=true.offsets.device
        )
        guess = context.guess
        with torch.no_grad():
            shaped = self.fakes // 2 if guess else self.fakes
            drawn = [true, self.shaped.draw(noise[:, :shaped])]
            if guess:
                drawn.append(self.shaped.settle(*guess.draw(noise[:, shaped:])))
            every = Positions(*(torch.cat(parts, dim=1) for parts in zip(*drawn, strict=True)))
            log_q, log_guess = self.shaped.log_density(every), torch.zeros_like(noise[:, :1, 0])
            if guess:
                log_guess = guess.log_density(every)
                log_q = torch.logaddexp(log_q, log_guess) - math.log(2)
        logits = self._learned(context, every) + log_guess
        if self.corrects:
            # Without this the model learns p / q: it shuns whatever the fakes are fond of.
            logits = logits - log_q
        loss = -logits.log_softmax(dim=1)[:, 0].mean()
        return loss - guess.log_density(true).mean() if guess else loss

    def _learned(self, context: Context, at: Positions) -> Tensor:
        action = self.of_action(as_features(at, self.slots))
        energy: Tensor = self.layers(context.first_layer[:, None] + action)
        return -energy[..., 0]
