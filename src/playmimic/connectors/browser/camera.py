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


class Camera:
    def __init__(self, session: CDPSession, size: tuple[int, int]) -> None:
        self._session, self._size = session, size[::-1]
        self._backdrops: OrderedDict[str, Image.Image] = OrderedDict()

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
        shot = await self._session.send("Page.captureScreenshot", {"optimizeForSpeed": True})
        whole = Image.open(io.BytesIO(base64.b64decode(shot["data"]))).convert("RGB")
        for hole in holes:
            left, top, width, height = hole["box"]
            box = floor(left), floor(top), ceil(left + width), ceil(top + height)
            whole.paste(hole["under"], box)
        return whole.resize(self._size, Image.Resampling.BOX, reducing_gap=1.0)
