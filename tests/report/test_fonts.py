import io

import pytest
from matplotlib import font_manager

from fairrepro.report.figures import figure, use_theme
from fairrepro.report.fonts import font_families

needs_noto = pytest.mark.skipif(
    not any("NotoSansCJK" in path for path in font_manager.findSystemFonts()),
    reason="Noto Sans CJK is not installed",
)


def drawn(label):
    use_theme()
    canvas, (axes,) = figure(height=1)
    axes.set(title=label, xlabel=label)
    pixels = io.BytesIO()
    canvas.savefig(pixels, format="raw", dpi=40)
    return pixels.getvalue()


@pytest.fixture
def stale_list(monkeypatch):
    """Matplotlib's list of fonts, as it was before any but its own was installed."""
    own = [font for font in font_manager.fontManager.ttflist if "mpl-data" in font.fname]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    font_families.cache_clear()
    yield
    font_families.cache_clear()


@needs_noto
@pytest.mark.filterwarnings("error")
def test_east_asian_labels_are_drawn_in_a_font_installed_after_matplotlib(stale_list, caplog):
    # Boxes would all look alike.
    assert len({drawn(label) for label in ["女性", "男性", "ねこ", "여성"]}) == 4
    assert not caplog.records


def test_no_absent_family_is_asked_for(stale_list, monkeypatch, caplog):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    drawn("women")
    assert font_families() == ["DejaVu Sans"]
    assert not caplog.records
