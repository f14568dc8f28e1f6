"""The figures' fonts: Matplotlib's own, then the system's for Chinese, Japanese and Korean."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager

# Linux's, macOS's and Windows's, in that order.
_FALLBACKS = {
    "Chinese": [
        *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "Noto Sans SC"),
        *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
        *("Hiragino Sans GB", "Arial Unicode MS", "Heiti TC"),
        *("Microsoft YaHei", "Microsoft JhengHei", "SimSun"),
    ],
    "Japanese": ["Noto Sans CJK JP", "IPAexGothic", "IPAGothic", "Hiragino Sans", "Yu Gothic"],
    "Korean": ["Noto Sans CJK JP", "NanumGothic", "Apple SD Gothic Neo", "Malgun Gothic"],
}


@cache
def font_families() -> list[str]:
    """The families in which Matplotlib should look for a letter, in order. All are installed."""
    if not _installed(_FALLBACKS["Chinese"]):
        _add_new_fonts()
    found = [family for families in _FALLBACKS.values() for family in _installed(families)[:1]]
    return ["DejaVu Sans", *dict.fromkeys(found)]


def _installed(families: list[str]) -> list[str]:
    known = {font.name for font in font_manager.fontManager.ttflist}
    return [family for family in families if family in known]


def _add_new_fonts() -> None:
    """Matplotlib lists the system's fonts once, and never notices one that is installed later."""
    listed = {font.fname for font in font_manager.fontManager.ttflist}
    for path in set(font_manager.findSystemFonts()) - listed:
        # It can't open some, such as colour emoji.
        with suppress(OSError, RuntimeError, ValueError):
            font_manager.fontManager.addfont(path)
