"""Which encoder looks at which picture channel."""

from collections.abc import Sequence

from torch import nn

from playmimic.core.arrays import Array
from playmimic.core.spec import Channels
from playmimic.training.evolute.encoders import Backbone, Canvas, DepthCnn, Encoder, Pretrained
from playmimic.training.evolute.small_cnn import SmallCnn
from playmimic.training.evolute.view_cnn import ViewCnn
from playmimic.training.panning import Pan
from playmimic.training.settings import Settings

_LOWEST_VIEW = 24  # pixels; the middle of a lower one has too few rows to find anything in


class Eyes:
    """`samples` holds a few frames of each channel, to size and scale the encoders."""

    def __init__(
        self, channels: Channels, samples: Sequence[Array], pan: Pan | None, settings: Settings
    ) -> None:
        self._channels, self._samples = channels, samples
        self.pan, self._settings = pan, settings
        self._canvases = [Canvas(sample) for sample in samples]
        self._frozen = {
            place: self._backbone(place).requires_grad_(False)
            for place, channel in enumerate(channels)
            if settings.is_pretrained(channel) and not settings.fine_tune
        }

    def frozen(self) -> nn.ModuleDict:
        """The backbones that do not learn, by the channel's place. Streams share them."""
        return nn.ModuleDict({str(place): backbone for place, backbone in self._frozen.items()})

    def encoders(self) -> list[Encoder]:
        """A new set, for one stream."""
        encoders: list[Encoder] = []
        depths = [place for place, channel in enumerate(self._channels) if channel.role == "depth"]
        for place, channel in enumerate(self._channels):
            if self._settings.is_pretrained(channel):
                backbone = self._frozen.get(place) or self._backbone(place)
                encoders.append(Pretrained(place, backbone, is_frozen=place in self._frozen))
            elif channel.role != "depth":
                joined = [depth for depth in depths if self._joins(place, depth)][:1]
                depths = [depth for depth in depths if depth not in joined]
                is_view = self.pan and place == view_place(self._channels)
                encoders.append((ViewCnn if is_view else SmallCnn)([place, *joined], self._samples))
        return encoders + [DepthCnn(place, self._canvases[place]) for place in depths]

    def _backbone(self, place: int) -> Backbone:
        return Backbone(self._settings.encoder, self._canvases[place])

    def _joins(self, place: int, depth: int) -> bool:
        canvases = self._canvases[place], self._canvases[depth]
        sizes = {(each.height, each.width, each.channels_first) for each in canvases}
        return (
            self._settings.joins_depth and self._channels[place].role == "rgb" and len(sizes) == 1
        )


def view_place(channels: Channels) -> int | None:
    """The channel that shows the player's view, with its colours last."""
    for place, channel in enumerate(channels):
        height, width = channel.shape[:2]
        is_tall_enough = height >= max(_LOWEST_VIEW, width / 5)
        if channel.role == "rgb" and channel.shape[2:] <= (4,) and is_tall_enough:
            return place
    return None
