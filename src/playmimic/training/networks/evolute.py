"""EVOLUTE: an energy-based model of the axes, trained by InfoNCE, beside FF-BC's switches."""

import math
from itertools import product

import torch
from torch import Tensor, nn

from playmimic.core.errors import InputError
from playmimic.training.examples import Examples
from playmimic.training.networks.distributions import AxisValues, Mixture, Prior, draw_index
from playmimic.training.networks.encoders import Encoded, Encoder
from playmimic.training.networks.policy import AxisHead, Candidates, PolicyNetwork, StateActionLayer
from playmimic.training.networks.targets import TargetCnn, TargetProposal
from playmimic.training.networks.view import TurnProposal, ViewCnn
from playmimic.training.settings import Settings

_COMPONENTS = 5
_CANDIDATES = 1024
_PROPOSED_CANDIDATES = 64  # A proposal puts nearly all of them where they count.
_MAX_GRID_AXES, _MAX_POINTS = 4, 201
_NO_GRAD_ROUNDS, _NO_GRAD_ETA = 3, 0.5
_NO_GRAD_SIGMA = 0.16  # of each axis's range


class EnergyHead(AxisHead):
    """With a learned proposal, the energy's layers only have to correct that."""

    def __init__(self, examples: Examples, settings: Settings, view: Encoder | None) -> None:
        super().__init__()
        self.settings, self.prior = settings, Prior(examples)
        inputs, width, pan = settings.width, settings.energy_width, examples.pan
        axes, slots = self.prior.usable.shape
        pointer: nn.Module | None = None
        if isinstance(view, ViewCnn) and pan:
            pointer = TurnProposal(inputs, self.prior, view.across, pan)
        elif isinstance(view, TargetCnn):
            pointer = TargetProposal(inputs, self.prior, view.places, examples)
        if settings.proposal:
            self.mixture_weights = nn.Linear(inputs, _COMPONENTS)
            self.components = nn.Linear(inputs, _COMPONENTS * axes * (2 + slots))
        self.pointer = pointer
        self.hidden = StateActionLayer(examples, inputs, width)
        self.energy = nn.Sequential(
            nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 1, bias=False)
        )

        self.axis_count, self.noise_width = axes, 1 + 2 * axes
        self.inference = settings.inference or ("grid" if axes <= 3 else "no-grad")
        if self.inference == "grid":
            self.grid_offsets, self.grid_notches = map(nn.Buffer, _grid(self.prior))
        elif self.inference == "no-grad":
            self.noise_shape = _CANDIDATES, (1 + _NO_GRAD_ROUNDS) * self.noise_width
        else:
            draws = _PROPOSED_CANDIDATES if settings.proposal else _CANDIDATES
            self.noise_shape = draws, self.noise_width

    def loss(self, encoded: Encoded, true: AxisValues) -> Tensor:
        """InfoNCE: tell the true value, which comes first, from the negatives."""
        proposal, negatives = self._proposal(encoded), self.settings.negatives
        noise = true.offsets.new_empty(len(true.offsets), negatives, self.noise_width).uniform_()
        with torch.no_grad():
            # Negatives near the true action, as the proposal's are, teach the most.
            from_prior = negatives // 2 if proposal else negatives
            drawn = [true, self.prior.draw(noise[:, :from_prior])]
            if proposal:
                drawn.append(proposal.draw(noise[:, from_prior:], self.prior))
            every = AxisValues(*(torch.cat(parts, dim=1) for parts in zip(*drawn, strict=True)))
            log_q = self.prior.log_density(every)
            if proposal:
                log_proposal = proposal.log_density(every)
                log_q = torch.logaddexp(log_q, log_proposal) - math.log(2)
        logits = self._correction(encoded, every) + (log_proposal if proposal else 0)
        if self.settings.log_q:
            # Without this the model learns p / q: it shuns whatever the negatives favour.
            logits = logits - log_q
        loss = -logits.log_softmax(dim=1)[:, 0]
        return loss - proposal.log_density(true)[:, 0] if proposal else loss

    def forward(self, encoded: Encoded, noise: Tensor) -> Candidates:
        proposal = self._proposal(encoded)
        if self.inference == "sample":
            at = proposal.draw(noise, self.prior) if proposal else self.prior.draw(noise)
            log_p, log_q = self._correction(encoded, at), (proposal or self.prior).log_density(at)
            return Candidates(at, log_p + log_q if proposal else log_p, log_q)
        if self.inference == "grid":
            grid = self.grid_offsets, self.grid_notches
            at = AxisValues(*(part.expand(len(noise), -1, -1) for part in grid))
        else:
            at = self._no_grad_search(encoded, proposal, noise)
        log_p, best = self._log_p(encoded, proposal, at).max(dim=1, keepdim=True)
        return Candidates(_take(at, best), log_p, torch.zeros_like(log_p))

    def _no_grad_search(
        self, encoded: Encoded, proposal: Mixture | None, noise: Tensor
    ) -> AxisValues:
        """The paper's Algorithm 3: resample by energy, and add noise that shrinks."""
        prior, span = self.prior, self.prior.high - self.prior.low
        first, *rounds = noise.chunk(1 + _NO_GRAD_ROUNDS, dim=-1)
        which, within = first[..., 1:].chunk(2, dim=-1)
        at = prior.snap(prior.low + within * span, draw_index(prior.usable, which))
        for done, uniform in enumerate(rounds):
            chances = self._log_p(encoded, proposal, at).softmax(-1)
            offsets, notches = _take(at, draw_index(chances[:, None], uniform[..., 0]))
            # Box and Muller's transform, since ONNX has no inverse error function.
            radius, turn = uniform[..., 1:].chunk(2, dim=-1)
            normal = (-2 * (1 - radius).log()).sqrt() * (2 * math.pi * turn).cos()
            offsets = offsets + normal * span * _NO_GRAD_SIGMA * _NO_GRAD_ETA**done
            at = prior.snap(offsets.maximum(prior.low).minimum(prior.high), notches)
        return at

    def _proposal(self, encoded: Encoded) -> Mixture | None:
        if not self.settings.proposal:
            return None
        state, columns = encoded
        raw = self.components(state).unflatten(1, (_COMPONENTS, self.axis_count, -1))
        proposal = Mixture.of(self.mixture_weights(state).log_softmax(-1), raw, self.prior)
        return self.pointer(proposal, state, columns) if self.pointer else proposal

    def _correction(self, encoded: Encoded, at: AxisValues) -> Tensor:
        return torch.neg(self.energy(self.hidden(encoded.features, at))[..., 0])

    def _log_p(self, encoded: Encoded, proposal: Mixture | None, at: AxisValues) -> Tensor:
        """Minus the energy."""
        correction = self._correction(encoded, at)
        return correction + proposal.log_density(at) if proposal else correction


class Evolute(PolicyNetwork):
    axis_head = EnergyHead


def _grid(prior: Prior) -> AxisValues:
    """The paper's Algorithm 2 searches these: evenly spaced points ("pins"), and the notches."""
    if len(prior.usable) > _MAX_GRID_AXES:
        raise InputError(
            f"A grid over {len(prior.usable)} axes is too large to search. "
            "Use --inference sample or --inference no-grad."
        )
    free_axes = max(1, int(prior.usable[:, 0].sum()))  # A key is all notches.
    points = min(_MAX_POINTS, math.ceil(_CANDIDATES ** (1 / free_axes)))
    along = []
    for low, high, usable in zip(prior.low, prior.high, prior.usable, strict=True):
        free = torch.linspace(low, high, points).tolist() if usable[0] else []
        notched = [(0.0, number) for number in range(1, len(usable)) if usable[number]]
        along.append([(offset, 0) for offset in free] + notched)
    grid = torch.tensor(list(product(*along)))[None]
    return prior.snap(grid[..., 0], grid[..., 1].long())


def _take(at: AxisValues, chosen: Tensor) -> AxisValues:
    index = chosen[..., None].expand(-1, -1, at.offsets.shape[2])
    return AxisValues(at.offsets.gather(1, index), at.notches.gather(1, index))
