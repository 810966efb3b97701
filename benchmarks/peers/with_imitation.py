"""Behavioural cloning by `imitation`, with Stable-Baselines3's policy for pictures and numbers."""

import numpy as np
import torch
from gymnasium import spaces
from imitation.algorithms.bc import BC
from imitation.data.types import DictObs
from shared import BATCH, Checkpoints, actions, numbers, pictures
from stable_baselines3.common.policies import MultiInputActorCriticPolicy

seen = spaces.Dict(
    picture=spaces.Box(0, 255, pictures.shape[1:], np.uint8),
    numbers=spaces.Box(-np.inf, np.inf, numbers.shape[1:]),
)
done = spaces.Box(-1, 1, actions.shape[1:])
torch.manual_seed(0)
rng = np.random.default_rng(0)
policy = MultiInputActorCriticPolicy(
    seen, done, lambda _: 0, net_arch=[256, 256], activation_fn=torch.nn.ReLU
)


class Batches:
    """Much quicker than the library's own loader, which collates one step at a time."""

    def __iter__(self):
        for rows in rng.choice(len(actions), (len(actions) // BATCH, BATCH), replace=False):
            observations = DictObs({"picture": pictures[rows], "numbers": numbers[rows]})
            yield {"obs": observations, "acts": actions[rows]}


class Mean(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, picture: torch.Tensor, numbers: torch.Tensor) -> torch.Tensor:
        return self.policy.get_distribution({"picture": picture, "numbers": numbers}).mode()


cloning = BC(
    observation_space=seen,
    action_space=done,
    policy=policy,
    demonstrations=Batches(),
    batch_size=BATCH,
    optimizer_kwargs={"lr": 3e-4},
    rng=rng,
)
cloning.train(n_epochs=1000, on_batch_end=Checkpoints(Mean()), progress_bar=False)
