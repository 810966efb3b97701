"""Behavioural cloning by `d3rlpy`, with its picture encoder joined to the numbers."""

import dataclasses

import d3rlpy
import numpy as np
import torch
from d3rlpy.dataset import Episode, InfiniteBuffer, ReplayBuffer
from d3rlpy.logging import NoopAdapterFactory
from d3rlpy.models.encoders import EncoderFactory, PixelEncoderFactory
from shared import BATCH, Checkpoints, actions, numbers, pictures


class Both(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.eyes = PixelEncoderFactory(feature_size=256).create(pictures.shape[1:])
        sizes = (256 + numbers.shape[1], 256), (256, 256)
        self.layers = torch.nn.Sequential(
            *(layer for size in sizes for layer in (torch.nn.Linear(*size), torch.nn.ReLU()))
        )

    def forward(self, seen: list[torch.Tensor]) -> torch.Tensor:
        return self.layers(torch.cat([self.eyes(seen[0] / 255), seen[1]], dim=1))


@dataclasses.dataclass
class BothFactory(EncoderFactory):
    def create(self, observation_shape: object) -> Both:
        return Both()

    @staticmethod
    def get_type() -> str:
        return "both"


class Mean(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.policy = cloning.impl.policy

    def forward(self, picture: torch.Tensor, numbers: torch.Tensor) -> torch.Tensor:
        return self.policy([picture.float(), numbers]).squashed_mu


d3rlpy.seed(0)
steps = Episode([pictures, numbers], actions, np.zeros((len(actions), 1), np.float32), False)
table = ReplayBuffer(InfiniteBuffer(), episodes=[steps])
settings = d3rlpy.algos.BCConfig(
    batch_size=BATCH, learning_rate=3e-4, encoder_factory=BothFactory()
)
cloning = settings.create()
cloning.create_impl((pictures.shape[1:], numbers.shape[1:]), actions.shape[1])
quietly = {"logger_adapter": NoopAdapterFactory(), "show_progress": False}
cloning.fit(table, n_steps=10**7, callback=Checkpoints(Mean()), **quietly)
