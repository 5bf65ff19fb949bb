"""Text as pixels, in any script."""

import functools
import importlib.util
import unicodedata
from pathlib import Path

import numpy as np
from anyascii import anyascii
from PIL import Image, ImageDraw, ImageFont

Font = ImageFont.FreeTypeFont

# Pillow looks for these by name in the system's font folders: Linux, then Windows, then macOS.
CJK_FONTS = (
    *("NotoSansCJK-Regular.ttc", "NotoSansCJK-VF.ttc", "wqy-microhei.ttc", "wqy-zenhei.ttc"),
    *("msyh.ttc", "YuGothM.ttc", "malgun.ttf", "Nirmala.ttf", "LeelawUI.ttf"),
    *("Arial Unicode.ttf", "Hiragino Sans GB.ttc", "AppleSDGothicNeo.ttc"),
)
NO_SUCH_CHARACTER = "\U0010ffff"


def lettering(text: str, size: int) -> np.ndarray:
    """Ink coverage uint8 `[H, W]` of one line. A script that no installed font has is written in Latin."""
    return np.hstack([_word(word, size) for word in unicodedata.normalize("NFC", text).split() or [""]])


@functools.lru_cache(maxsize=8192)
def _word(word: str, size: int) -> np.ndarray:
    """Words repeat far more than labels do, and setting one takes longer than drawing fifty boxes."""
    font = _font(_matplotlib_font(), size)
    assert font
    if not word.isascii():
        fonts = (_font(name, size) for name in (_matplotlib_font(), *CJK_FONTS))
        able = next((other for other in fonts if other and _covers(other, word)), None)
        font, word = (able, word) if able else (font, anyascii(word))
    gap = max(1, size // 6)
    ink = Image.new("L", (round(font.getlength(word)) + 2 * gap, round(size * 1.25)))
    ImageDraw.Draw(ink).text((gap, round(size * 0.97)), word, 255, font, anchor="ls")
    return np.asarray(ink)


def _covers(font: Font, word: str) -> bool:
    missing = bytes(font.getmask(NO_SUCH_CHARACTER))
    return all(bytes(font.getmask(character)) != missing for character in word)


@functools.cache
def _font(name: str, size: int) -> Font | None:
    try:
        return ImageFont.truetype(name, size)
    except OSError:
        return None


@functools.cache
def _matplotlib_font() -> str:
    """DejaVu Sans, for Latin, Greek and Cyrillic, found without the cost of importing matplotlib."""
    package = importlib.util.find_spec("matplotlib")
    assert package and package.origin
    return str(Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf")
