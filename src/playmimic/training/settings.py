"""Every hyperparameter, with its default and the paper's value."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from playmimic.core.spec import Channel
from playmimic.core.stored import Stored

SMALL_CNN = "small"


class Paper(NamedTuple):
    """A setting's value under `--preset paper`."""

    value: object


class Settings(Stored, extra="forbid"):
    """None leaves the choice to training. An alias is the field's name in a bot's file."""

    method: str = "evolute"
    seed: int = 0
    without: tuple[str, ...] = ()
    decision_rate: float | None = None  # decisions a second
    frame_skip: Annotated[bool, Paper(False), Field(serialization_alias="paces_itself")] = True
    updates: int | None = None
    select_by_play: Annotated[bool, Field(serialization_alias="auditions")] = False

    history: Annotated[bool | None, Paper(False)] = None
    memory: Annotated[bool, Paper(False)] = True
    routes: Annotated[bool, Paper(False)] = True
    lead: Annotated[bool | None, Paper(False)] = None
    temperature: Annotated[float | None, Paper(0.0)] = None
    steady_hands: Annotated[bool | None, Paper(False)] = None
    inference: Annotated[Literal["sample", "grid", "no-grad"] | None, Paper(None)] = "sample"

    encoder: Annotated[str, Paper("efficientnet_b0")] = SMALL_CNN  # or a timm model
    fine_tune: bool | None = None  # None: on a GPU
    separate_streams: Annotated[bool, Paper(True)] = False
    joins_depth: Annotated[bool, Paper(False)] = True  # to the colours, in the small CNN
    pointer: Annotated[bool, Paper(False)] = True
    use_position: Annotated[bool, Paper(False), Field(serialization_alias="knows_places")] = True
    gated: Annotated[bool, Paper(False)] = True
    width: Annotated[int, Paper(256)] = 128
    energy_width: Annotated[int, Paper(256)] = 32

    log_q: Annotated[bool, Paper(False)] = True
    proposal: Annotated[bool, Paper(False)] = True
    anchors: Annotated[bool, Paper(False)] = True
    shorten_openings: Annotated[bool, Paper(False)] = True
    jitter: Annotated[bool, Paper(False)] = True
    negatives: Annotated[int, Paper(64), Field(serialization_alias="fakes")] = 8

    learning_rate: Annotated[float, Paper(1e-3)] = 2e-3
    muon: Annotated[bool, Paper(False)] = True  # where there are pictures

    def is_pretrained(self, channel: Channel) -> bool:
        return channel.role == "rgb" and self.encoder != SMALL_CNN


def settings_for(preset: str, **given: Any) -> Settings:
    """A preset, overruled by whatever is given and is not None."""
    chosen = {name: value for name, value in given.items() if value is not None}
    for name, field in Settings.model_fields.items():
        for note in field.metadata:
            if preset == "paper" and isinstance(note, Paper):
                chosen.setdefault(name, note.value)
    return Settings(**chosen)
