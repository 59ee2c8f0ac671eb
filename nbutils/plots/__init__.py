"""Figures, tables and widgets for the lessons."""

from nbutils.plots import draw
from nbutils.plots.changes import changes_html, show_changes
from nbutils.plots.charts import bars, curves, dots, lines, scatter, sweep
from nbutils.plots.diagrams import flow
from nbutils.plots.html import notice, table
from nbutils.plots.matrices import heatmaps
from nbutils.plots.progress import LiveCurve, StepBar, watching
from nbutils.plots.sources import show_sources, sources_html
from nbutils.plots.style import show
from nbutils.plots.tokens import shaded_text, token_rows
from nbutils.plots.widgets import attention_explorer, text_box

__all__ = [
    "LiveCurve",
    "StepBar",
    "attention_explorer",
    "bars",
    "changes_html",
    "curves",
    "dots",
    "draw",
    "flow",
    "heatmaps",
    "lines",
    "notice",
    "scatter",
    "shaded_text",
    "show",
    "show_changes",
    "show_sources",
    "sources_html",
    "sweep",
    "table",
    "text_box",
    "token_rows",
    "watching",
]
