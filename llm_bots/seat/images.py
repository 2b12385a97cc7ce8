"""Makes a page's image into one that every provider takes."""

import base64
import binascii
import hashlib
import io
import math
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING
from urllib.parse import unquote_to_bytes

from llm_bots.language import Language, current, gettext, in_english, ngettext, number_text
from llm_bots.providers.base import Image

if TYPE_CHECKING:
    import PIL.Image

MAX_BYTES = 30_000_000
MAX_PIXELS = 50_000_000
# Providers shrink a larger one anyway, and Bedrock takes 3.75 MB.
LONGEST_SIDE = 1568
_STRIP = 1000
_LARGEST_PNG = 1_500_000
_MOST_FRAMES = 64
_GUTTER = 4
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "AVIF")


def bytes_in(data_url: str) -> bytes | None:
    head, _, body = data_url.partition(",")
    if not head.endswith(";base64"):
        return unquote_to_bytes(body)
    try:
        return base64.b64decode(unquote_to_bytes(body) + b"==")
    except binascii.Error:
        return None


def in_strips(png: bytes) -> tuple[Image, ...]:
    """Cuts a drawing into strips at its own size, as if scrolled. Each mark tells its place."""
    import PIL.Image

    with PIL.Image.open(io.BytesIO(png), formats=["PNG"]) as whole:
        if whole.height <= LONGEST_SIDE:
            return tuple(filter(None, [prepare(png)]))
        strips = []
        for top in range(0, whole.height, _STRIP):
            bottom = min(top + _STRIP, whole.height)
            whole.crop((0, top, whole.width, bottom)).save(encoded := io.BytesIO(), "png")
            if strip := prepare(encoded.getvalue()):
                mark = gettext(
                    "[a part of the tall drawing: y from {top} to {bottom}]", top=top, bottom=bottom
                )
                strips.append(replace(strip, mark=mark))
    return tuple(strips)


@lru_cache(maxsize=32)
def prepare(content: bytes) -> Image | None:
    """Readies an image to send, or gives `None` if it is no still picture within the limits."""
    import PIL.Image  # few sessions need it
    import PIL.ImageOps

    if len(content) > MAX_BYTES:
        return None
    try:
        with PIL.Image.open(io.BytesIO(content), formats=_FORMATS) as original:
            is_animated = getattr(original, "is_animated", False) and original.format != "MPO"
            if original.width * original.height > MAX_PIXELS or is_animated:
                return None
            upright = PIL.ImageOps.exif_transpose(original).convert("RGBA")
    except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError):
        return None
    return _encoded(upright, content)


def prepare_frames(content: bytes) -> Image | None:
    """Joins a moving image's frames, if they fit at half their size. The mark says so."""
    return _joined_frames(content, current())


@lru_cache(maxsize=32)
def _joined_frames(content: bytes, _language: Language) -> Image | None:
    import PIL.Image

    try:
        with PIL.Image.open(io.BytesIO(content), formats=_FORMATS) as moving:
            count = getattr(moving, "n_frames", 1)
            width, height = (side + _GUTTER for side in moving.size)
            columns = min(count, math.ceil(math.sqrt(count * height / width)))
            size = (columns * width, math.ceil(count / columns) * height)
            if not 1 < count <= _MOST_FRAMES or max(size) > 2 * LONGEST_SIDE:
                return None
            sheet, ms = PIL.Image.new("RGBA", size, "grey"), 0
            for place in range(count):
                moving.seek(place)
                row, column = divmod(place, columns)
                sheet.paste(moving.convert("RGBA"), (column * width, row * height))
                ms += moving.info.get("duration", 0)
    except (OSError, ValueError, SyntaxError, EOFError, PIL.Image.DecompressionBombError):
        return None
    seconds = f"{ms / 1000:g}"
    # Translators: It follows the mark of an animated image.
    mark = ngettext(
        "(it moves: these are its {count} frames, row by row, which take {seconds} s)",
        "(it moves: these are its {count} frames, row by row, which take {seconds} s)",
        count,
        seconds=seconds if in_english() else number_text(seconds),
    )
    return replace(_encoded(sheet, content), mark=f" {mark}")


def _encoded(upright: "PIL.Image.Image", content: bytes) -> Image:
    import PIL.Image

    upright.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    # On white, as on the page. A new image also leaves the file's metadata behind.
    flat = PIL.Image.new("RGB", upright.size, "white")
    flat.paste(upright, mask=upright)
    for kind in ("png", "jpeg"):
        flat.save(encoded := io.BytesIO(), kind, quality=90)
        if encoded.tell() <= _LARGEST_PNG:
            break
    # Named after the original, so that a replay does not depend on Pillow's version.
    name = f"{hashlib.sha256(content).hexdigest()[:20]}.{kind}"
    return Image(name, base64.b64encode(encoded.getvalue()).decode())
