"""Opening a picture's file that anyone may have made."""

import warnings
from pathlib import Path
from typing import IO

from PIL import Image

from playmimic.core.limits import MOST_PIXELS, LimitError, hold_to


def open_picture(
    file: Path | IO[bytes], formats: tuple[str, ...], mode: str = "RGB"
) -> Image.Image:
    """Raises OSError where it is damaged. Its size is known before any of it is unpacked."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=formats) as picture:
            hold_to(MOST_PIXELS, picture.width * picture.height, "pixels", "a picture")
            return picture.convert(mode)
    except Image.DecompressionBombError as error:
        raise LimitError(
            f"a picture has far more than the limit of {MOST_PIXELS:,} pixels"
        ) from error
    except SyntaxError as error:
        raise OSError(str(error)) from error
