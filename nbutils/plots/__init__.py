"""Figures, tables and widgets for the lessons."""

from nbutils.plots.charts import bars, lines, scatter
from nbutils.plots.diagrams import flow
from nbutils.plots.html import notice, table
from nbutils.plots.matrices import heatmaps
from nbutils.plots.progress import LiveCurve
from nbutils.plots.style import show
from nbutils.plots.widgets import attention_explorer, text_box

__all__ = [
    "LiveCurve",
    "attention_explorer",
    "bars",
    "flow",
    "heatmaps",
    "lines",
    "notice",
    "scatter",
    "show",
    "table",
    "text_box",
]
