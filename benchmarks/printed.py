"""EVOLUTE as the paper prints it, in plain eager PyTorch: what the speeds are held against."""

from pathlib import Path

import timm
import torch
from timm.models._hub import save_for_hf
from torch import Tensor, nn
from torch.nn import functional

BACKBONE = "efficientnet_b0"
HEIGHT, WIDTH, TELEMETRY, AXES, BUTTONS, HIDDEN = 150, 200, 6, 2, 2, 256


def dense(*sizes: int) -> nn.Sequential:
    pairs = zip(sizes, sizes[1:], strict=False)  # noqa: RUF007
    return nn.Sequential(*(layer for pair in pairs for layer in (nn.Linear(*pair), nn.ReLU())))


class Features(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.rgb = timm.create_model(BACKBONE, num_classes=0)
        self.depth = nn.Sequential(
            *(nn.Conv2d(1, 16, 9, 8, 4), nn.ReLU(), nn.Conv2d(16, 16, 3, 2, 1), nn.ReLU()),
            *(nn.Flatten(), dense(16 * 10 * 13, 64, 64, 64)),
        )
        self.telemetry = dense(TELEMETRY, 64)
        self.outputs = self.rgb.num_features + 64 + 64

    def forward(self, rgb: Tensor, depth: Tensor, telemetry: Tensor) -> Tensor:
        return torch.cat([self.rgb(rgb), self.depth(depth), self.telemetry(telemetry)], dim=1)


class Printed(nn.Module):
    """Two backbones, and the state's features joined to every candidate action."""

    def __init__(self) -> None:
        super().__init__()
        self.for_buttons, self.for_axes = Features(), Features()
        size = self.for_axes.outputs
        self.buttons = nn.Sequential(dense(size, *[HIDDEN] * 3), nn.Linear(HIDDEN, BUTTONS))
        self.energy = nn.Sequential(dense(size + AXES, *[HIDDEN] * 3), nn.Linear(HIDDEN, 1))

    def forward(self, seen: tuple[Tensor, ...], candidates: Tensor) -> tuple[Tensor, Tensor]:
        state = self.for_axes(*seen)[:, None].expand(-1, candidates.shape[1], -1)
        energies = self.energy(torch.cat([state, candidates], dim=2))[..., 0]
        return self.buttons(self.for_buttons(*seen)), energies

    def loss(self, seen: tuple[Tensor, ...], candidates: Tensor, buttons: Tensor) -> Tensor:
        """The first candidate is the true one."""
        logits, energies = self(seen, candidates)
        pressing = functional.binary_cross_entropy_with_logits(logits, buttons)
        return pressing - (-energies).log_softmax(dim=1)[:, 0].mean()


def untrained_backbone(folder: Path) -> str:
    """An --encoder that needs no download. Its weights are random, which changes no speed."""
    folder.mkdir(parents=True, exist_ok=True)
    save_for_hf(timm.create_model(BACKBONE), folder, safe_serialization=True)
    return f"local-dir:{folder}"
