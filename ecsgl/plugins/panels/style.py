"""The look of panels, in the colours of the widgets' default theme."""

from __future__ import annotations

from typing import Any

from ecsgl import Font, Theme

Rgba = tuple[float, ...]

_THEME = Theme()
PANEL, CONTROL, ACCENT, TEXT = _THEME.panel, _THEME.control, _THEME.accent, _THEME.text
ERROR = (1.0, 0.47, 0.44, 1.0)
CURVES = ("#6d9bff", "#ff7a6b", "#4fd1a5", "#ffc857", "#c792ea", "#5ad1e6", "#f78fc2", "#b5c26b")
_CLEAR = (0.0, 0.0, 0.0, 0.0)
_TEXT_SIZE = 16  # Of a line. Inter's em is then 13.


def _mix(one: Any, other: Any, share: float) -> Rgba:
    return tuple(a + (b - a) * share for a, b in zip(one, other, strict=True))


def _faint(color: Any, alpha: float) -> Rgba:
    return (*tuple(color)[:3], alpha)


_DIM, _LINE = _mix(PANEL, TEXT, 0.58), _faint(TEXT, 0.1)
_WELL = _faint(_mix(PANEL, (0, 0, 0, 1), 0.28), 1)
_COLORS = {
    "TEXT INPUT_TEXT_CURSOR CHECK_MARK": TEXT,
    "TEXT_DISABLED": _DIM,
    "WINDOW_BG TITLE_BG_COLLAPSED": _faint(PANEL, 0.97),
    "POPUP_BG MENU_BAR_BG TITLE_BG TITLE_BG_ACTIVE TABLE_HEADER_BG": _mix(
        _faint(PANEL, 1), CONTROL, 0.45
    ),
    "CHILD_BG BORDER_SHADOW SCROLLBAR_BG RESIZE_GRIP TAB TAB_DIMMED TABLE_ROW_BG": _CLEAR,
    "BORDER SEPARATOR TABLE_BORDER_STRONG TABLE_BORDER_LIGHT TREE_LINES": _LINE,
    "TABLE_ROW_BG_ALT": _faint(TEXT, 0.03),
    "FRAME_BG": _mix(PANEL, CONTROL, 0.8),
    "HEADER TAB_SELECTED TAB_DIMMED_SELECTED": _mix(CONTROL, ACCENT, 0.16),
    "FRAME_BG_HOVERED SCROLLBAR_GRAB": _mix(CONTROL, TEXT, 0.06),
    "FRAME_BG_ACTIVE SCROLLBAR_GRAB_HOVERED": _mix(CONTROL, TEXT, 0.12),
    "BUTTON HEADER_HOVERED TAB_HOVERED": _mix(CONTROL, ACCENT, 0.34),
    "BUTTON_HOVERED HEADER_ACTIVE SEPARATOR_HOVERED RESIZE_GRIP_HOVERED": _mix(
        CONTROL, ACCENT, 0.6
    ),
    "SLIDER_GRAB": _faint(ACCENT, 0.8),
    "BUTTON_ACTIVE SLIDER_GRAB_ACTIVE CHECKBOX_SELECTED_BG SEPARATOR_ACTIVE NAV_CURSOR": ACCENT,
    "SCROLLBAR_GRAB_ACTIVE RESIZE_GRIP_ACTIVE PLOT_LINES PLOT_HISTOGRAM TEXT_LINK": ACCENT,
    "TEXT_SELECTED_BG": _faint(ACCENT, 0.45),
}
_SIZES = {
    "window_padding": (12, 10),
    "frame_padding": (8, 4),
    "item_spacing": (8, 6),
    "cell_padding": (3, 2),
    "window_rounding": 8,
    "popup_rounding": 6,
    "child_rounding": 6,
    "frame_rounding": 5,
    "tab_rounding": 5,
    "grab_rounding": 4,
    "grab_min_size": 10,
    "scrollbar_size": 11,
    "indent_spacing": 14,
    "separator_text_border_size": 1,
}
_PLOT_COLORS = {
    "FRAME_BG PLOT_BORDER AXIS_TICK LEGEND_BORDER": _CLEAR,
    "PLOT_BG": _WELL,
    "LEGEND_BG": _faint(_WELL, 0.7),
    "AXIS_TEXT": _DIM,
    "AXIS_GRID": _faint(TEXT, 0.16),
    "SELECTION": ACCENT,
}
_PLOT_SIZES = {"plot_padding": (0, 4), "plot_default_size": (280, 190), "fit_padding": (0, 0.1)}


def dress(imgui: Any) -> None:
    config = imgui.FontConfig()
    config.oversample_h, config.oversample_v = 2, 1
    imgui.get_io().fonts.add_font_from_memory_ttf(Font.default().data, _TEXT_SIZE, config)
    _apply(imgui, _COLORS, _SIZES)


def dress_plots(implot: Any) -> None:
    _apply(implot, _PLOT_COLORS, _PLOT_SIZES)


def _apply(library: Any, colors: dict[str, Any], sizes: dict[str, Any]) -> None:
    style = library.get_style()
    for names, color in colors.items():
        for name in names.split():
            style.colors[library.Col[name]] = tuple(color)
    for name, size in sizes.items():
        setattr(style, name, size)
