"""A page's picture: its canvases as they are now, over a screenshot that is seldom taken anew."""

import base64
import io
from collections import OrderedDict
from math import ceil, floor
from typing import Any

import numpy as np
from PIL import Image
from playwright.async_api import CDPSession

from playmimic.core.arrays import Array

_MAX_BYTES = 32 << 20
_STEPS_TO_MINIMISE = 20  # with no screenshot


class Camera:
    def __init__(self, session: CDPSession, size: tuple[int, int]) -> None:
        self._session, self._size = session, size[::-1]
        self._backdrops: OrderedDict[str, Image.Image] = OrderedDict()
        self._idle_steps, self._is_minimised = 0, False

    async def note_step(self, *, needs_frames: bool) -> None:
        """The browser's own frames take most of a simple game's time. Minimised, it makes few."""
        self._idle_steps = 0 if needs_frames else self._idle_steps + 1
        await self._minimise(self._idle_steps >= _STEPS_TO_MINIMISE)

    async def picture(self, view: Any) -> Array:
        """`view` is what scripts/view.js has told."""
        picture = self._backdrops.pop(view["key"], None) or await self._screenshot(view["holes"])
        if view["key"] is not None:
            self._backdrops[view["key"]] = picture
            if len(self._backdrops) * 4 * picture.width * picture.height > _MAX_BYTES:
                self._backdrops.popitem(last=False)
        if view["pixels"]:
            canvases = Image.frombytes("RGBA", self._size, base64.b64decode(view["pixels"]))
            picture = picture.copy()
            picture.paste(canvases, mask=canvases)
        return np.asarray(picture)

    async def _screenshot(self, holes: Any) -> Image.Image:
        await self.note_step(needs_frames=True)
        shot = await self._session.send("Page.captureScreenshot", {"optimizeForSpeed": True})
        whole = Image.open(io.BytesIO(base64.b64decode(shot["data"]))).convert("RGB")
        for hole in holes:
            left, top, width, height = hole["box"]
            box = floor(left), floor(top), ceil(left + width), ceil(top + height)
            whole.paste(hole["under"], box)
        return whole.resize(self._size, Image.Resampling.BOX, reducing_gap=1.0)

    async def _minimise(self, wanted: bool) -> None:
        if wanted != self._is_minimised:
            self._is_minimised = wanted
            window = (await self._session.send("Browser.getWindowForTarget"))["windowId"]
            bounds = {"windowState": "minimized" if wanted else "normal"}
            await self._session.send(
                "Browser.setWindowBounds", {"windowId": window, "bounds": bounds}
            )
