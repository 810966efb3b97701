"""Opening a picture's file that anyone may have made."""

import warnings
from pathlib import Path
from typing import IO

from PIL import Image

from playmimic.core.limits import MAX_PIXELS, LimitError, check_limit


def open_picture(
    file: Path | IO[bytes], formats: tuple[str, ...], mode: str = "RGB"
) -> Image.Image:
    """Raises OSError where it is damaged. Its size is known before any of it is unpacked."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=formats) as picture:
            check_limit(MAX_PIXELS, picture.width * picture.height, "pixels", "a picture")
            return picture.convert(mode)
    except Image.DecompressionBombError as error:
        raise LimitError(
            f"a picture has far more than the limit of {MAX_PIXELS:,} pixels"
        ) from error
    except SyntaxError as error:
        raise OSError(str(error)) from error
