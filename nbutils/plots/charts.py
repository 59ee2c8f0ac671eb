"""Line, bar and scatter charts. Each returns a matplotlib figure, for `show`."""

from collections.abc import Mapping, Sequence
from itertools import cycle

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from nbutils.plots.style import new_figure


def lines(
    series: Mapping[str, tuple[Sequence[float], Sequence[float]]], title: str, x: str, y: str, log: str = ""
) -> Figure:
    """`series` maps a label to (xs, ys); `log` names the logarithmic axes: "x", "y" or "xy"."""
    figure = new_figure(7, 3.6, title)
    axes = figure.subplots()
    for (label, (xs, ys)), dashes in zip(series.items(), cycle(["-", "--", "-.", ":"])):
        axes.plot(xs, ys, dashes, label=label, marker="o" if len(xs) <= 20 else None, markersize=4)
    for name in log:
        axes.set(**{f"{name}scale": "log"})
        axis = getattr(axes, f"{name}axis")
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.set(xlabel=x, ylabel=y)
    axes.grid(alpha=0.25)
    if len(series) > 1:
        axes.legend()
    return figure


def bars(values: Mapping[str, float], title: str, x: str) -> Figure:
    figure = new_figure(7, 1.1 + 0.36 * len(values), title)
    axes = figure.subplots()
    drawn = axes.barh(list(values), list(values.values()))
    axes.bar_label(drawn, [f"{v:,.0f}" if abs(v) >= 100 else f"{v:.3g}" for v in values.values()], padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.set_xlabel(x)
    return figure


def scatter(
    groups: Mapping[str, tuple[Sequence[float], Sequence[float], Sequence[str]]], title: str, x: str, y: str
) -> Figure:
    """`groups` maps a label to (xs, ys, a name for each point)."""
    figure = new_figure(7, 4, title)
    axes = figure.subplots()
    for (label, (xs, ys, names)), marker in zip(groups.items(), cycle("os^D")):
        axes.scatter(xs, ys, label=label, marker=marker)
        for name, across, up in zip(names, xs, ys, strict=True):
            axes.annotate(name, (across, up), xytext=(4, 4), textcoords="offset points", fontsize=9)
    axes.set(xlabel=x, ylabel=y)
    axes.grid(alpha=0.25)
    axes.legend()
    return figure
