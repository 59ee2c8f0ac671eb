"""Charts of numbers. Each returns a matplotlib figure, for `show`."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from statistics import fmean

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from nbutils.plots.style import BLUE, PALETTE, VERMILION, new_figure

_DASHES = ("-", "--", "-.", ":")


def _logarithmic(axes: Axes, names: str) -> None:
    for name in names:
        axes.set(**{f"{name}scale": "log"})
        axis = getattr(axes, f"{name}axis")
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axis.set_minor_formatter(NullFormatter())


def lines(
    series: Mapping[str, tuple[Sequence[float], Sequence[float]]],
    title: str,
    x: str,
    y: str,
    log: str = "",
    from_zero: bool = False,
) -> Figure:
    """`series` maps a label to (xs, ys); `log` names the logarithmic axes: "x", "y" or "xy"."""
    figure = new_figure(7, 3.6, title)
    axes = figure.subplots()
    for (label, (xs, ys)), dashes in zip(series.items(), cycle(_DASHES)):
        axes.plot(xs, ys, dashes, label=label, marker="o" if len(xs) <= 20 else None, markersize=4)
    _logarithmic(axes, log)
    if from_zero:
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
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


def dots(
    panels: Mapping[str, Mapping[str, Sequence[float | None]]],
    title: str,
    x: str,
    same_scale: bool = True,
    joined: bool = False,
) -> Figure:
    """A dot for each seed and a stroke at their mean. Each panel maps the same labels to their seeds' values.

    None stands for a run whose loss became NaN, and is marked at the right edge. With `joined`, a line runs through
    the means, for rows that follow one from another.
    """
    import seaborn  # here, since it would add a second to the start of every command

    count = max(map(len, panels.values()))
    figure = new_figure(3.5 + 3.5 * len(panels), 1.4 + 0.42 * count, title)
    apart = {"wspace": 0.12}  # or a column of means seems to belong to the next panel
    (row,) = figure.subplots(1, len(panels), sharex=same_scale, sharey=True, squeeze=False, gridspec_kw=apart)
    for axes, (name, values) in zip(row, panels.items(), strict=True):
        every_run = [(label, math.nan if run is None else run) for label, runs in values.items() for run in runs]
        runs_by_label = dict(zip("yx", map(list, zip(*every_run, strict=True)), strict=True))
        shared = {"order": list(values), "orient": "h", "ax": axes, **runs_by_label}
        seaborn.stripplot(color=BLUE, alpha=0.55, size=6.5, jitter=False, **shared)
        line = {"linestyle": "-", "linewidth": 1, "markeredgewidth": 2} if joined else {"linestyle": "none"}
        seaborn.pointplot(color=VERMILION, marker="|", markersize=16, errorbar=None, **line, **shared)
        for place, runs in enumerate(values.values()):
            seeds = [value for value in runs if value is not None]
            if lost := len(runs) - len(seeds):
                mark, edge = f"NaN in {lost} of {len(runs)} ✕", axes.get_yaxis_transform()
                axes.text(1, place, mark, transform=edge, ha="right", va="top" if seeds else "center", color=VERMILION)
            if not seeds:
                continue
            label = "mean " * (len(seeds) > 1) + f"{fmean(seeds):.3g}"
            # In a column of its own and in the stroke's colour, or it reads as the label of the last dot.
            axes.text(1.01, place, label, transform=axes.get_yaxis_transform(), va="center", color=VERMILION)
        axes.set(title=name, xlabel=x, ylim=(count - 0.5, -0.5))
        axes.margins(x=0.08)
        axes.grid(alpha=0.25)
    return figure


def sweep(series: Mapping[str, Mapping[float, Sequence[float]]], title: str, x: str, y: str) -> Figure:
    """A result against a hyperparameter, on a logarithmic axis: a dot for each seed, and a line through the means.

    `series` maps a label to the values that were tried, and each of those to its seeds' results.
    """
    import seaborn

    figure = new_figure(7, 3.8, title)
    axes = figure.subplots()
    for (label, results), colour, dashes, marker in zip(series.items(), cycle(PALETTE), cycle(_DASHES), cycle("os^D")):
        xs, ys = zip(*((tried, result) for tried, seeds in results.items() for result in seeds), strict=True)
        shared = {"x": list(xs), "y": list(ys), "color": colour, "legend": False, "ax": axes}
        seaborn.lineplot(errorbar=None, linestyle=dashes, **shared)
        seaborn.scatterplot(label=label, marker=marker, alpha=0.6, **shared)
    _logarithmic(axes, "x")
    axes.set(xlabel=x, ylabel=y, xticks=sorted({tried for results in series.values() for tried in results}))
    axes.grid(alpha=0.25)
    if len(series) > 1:
        axes.legend()
    return figure


def curves(
    panels: Mapping[str, Mapping[str, Sequence[Sequence[float]]]],
    steps: Sequence[int],
    title: str,
    levels: Mapping[str, tuple[str, float]] | None = None,
    x: str = "step",
    log: str = "",
) -> Figure:
    """Each panel is a quantity, and maps a label to a curve for each seed: their mean, in a band from least to most.

    `levels` gives a panel a named horizontal line. A curve may end before the last of `steps`.
    """
    import seaborn

    figure = new_figure(2 + 4.2 * len(panels), 3.7, title)
    (row,) = figure.subplots(1, len(panels), squeeze=False)
    for axes, (quantity, series) in zip(row, panels.items(), strict=True):
        for (label, seeds), dashes in zip(series.items(), cycle(_DASHES)):
            xs, ys = [step for seed in seeds for step in steps[: len(seed)]], [y for seed in seeds for y in seed]
            look = {"linestyle": dashes, "marker": "o", "markersize": 4, "label": label, "legend": False}
            seaborn.lineplot(x=xs, y=ys, errorbar=("pi", 100), ax=axes, **look)
        if levels and quantity in levels:
            name, level = levels[quantity]
            axes.axhline(level, color="#555", linestyle=":", label=name)
        _logarithmic(axes, log)
        axes.set(xlabel=x, ylabel=quantity)
        axes.grid(alpha=0.25)
        if len(axes.lines) > 1:
            axes.legend(fontsize=9)
    return figure
