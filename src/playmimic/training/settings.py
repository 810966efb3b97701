"""Every choice that training makes, with the default and the paper's value."""

from typing import Any, Literal, TypeAlias

from playmimic.agents.bots.manifest import Method
from playmimic.core.spec import Channel
from playmimic.core.stored import Stored

SMALL_CNN = "small"
Preset: TypeAlias = Literal["default", "paper"]
Inference: TypeAlias = Literal["sample", "grid", "no-grad"]


class Settings(Stored):
    """None means that training decides, from the recordings or by playing."""

    method: Method = "evolute"
    seed: int = 0
    without: tuple[str, ...] = ()
    decision_rate: float | None = None  # decisions a second
    paces_itself: bool = True  # else it decides at every step
    updates: int | None = None
    auditions: bool = False  # in the game, for whatever is left None

    history: bool | None = None
    lead: bool | None = None
    temperature: float | None = None
    steady_hands: bool | None = None
    inference: Inference | None = "sample"  # None: the minimum, by whichever search can find it

    encoder: str = SMALL_CNN  # or the name of a timm model
    fine_tune: bool | None = None  # None: on a GPU
    separate_streams: bool = False
    joins_depth: bool = True  # to the colours, in the small CNN
    pointer: bool = True
    knows_places: bool = True
    favour_rare: bool = True
    gated: bool = True
    width: int = 128
    energy_width: int = 32

    log_q: bool = True
    proposal: bool = True
    anchors: bool = True
    shorten_openings: bool = True
    jitter: bool = True
    fakes: int = 8

    learning_rate: float = 2e-3
    muon: bool = True  # where there are pictures
    weight_decay: bool = True

    def is_pretrained(self, channel: Channel) -> bool:
        return channel.role == "rgb" and self.encoder != SMALL_CNN


_AS_PRINTED: dict[str, Any] = {
    "history": False,
    "lead": False,
    "temperature": 0.0,
    "steady_hands": False,
    "paces_itself": False,
    "inference": None,
    "encoder": "efficientnet_b0",
    "separate_streams": True,
    "joins_depth": False,
    "pointer": False,
    "knows_places": False,
    "favour_rare": False,
    "gated": False,
    "width": 256,
    "energy_width": 256,
    "log_q": False,
    "proposal": False,
    "anchors": False,
    "shorten_openings": False,
    "jitter": False,
    "weight_decay": False,
    "muon": False,
    "fakes": 64,
    "learning_rate": 1e-3,
}


def settings_for(preset: Preset, **given: Any) -> Settings:
    """A preset, overruled by whatever is given and is not None."""
    chosen = {name: value for name, value in given.items() if value is not None}
    return Settings(**(_AS_PRINTED if preset == "paper" else {}) | chosen)
