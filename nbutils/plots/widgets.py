"""Interactive parts. They use ipywidgets alone, which needs no network."""

from collections.abc import Callable, Mapping, Sequence

import ipywidgets as widgets
from torch import Tensor

from nbutils.errors import CourseError
from nbutils.plots.html import text_html

# For each kind of attention: weights [layer, head, query, key], query tokens, key tokens.
AttentionMaps = Mapping[str, tuple[Tensor, Sequence[str], Sequence[str]]]


def _text_field(example: str, label: str = "Sentence") -> widgets.Text:
    return widgets.Text(example, description=label, continuous_update=False, layout={"width": "36em"})


def text_box(
    answer: Callable[[str], str], example: str = "", label: str = "Sentence", html: bool = False
) -> widgets.VBox:
    """Type a line and press Enter to see `answer` of it. With `html`, the answer is markup that is safe already."""
    field, result = _text_field(example, label), widgets.HTML()

    def refresh(_: object = None) -> None:
        try:
            text = answer(field.value)
            result.value = text if html else f'<p style="font-size:1.2em;white-space:pre-wrap">{text_html(text)}</p>'
        except CourseError as error:
            result.value = text_html(error)

    field.observe(refresh, "value")
    refresh()
    return widgets.VBox([field, result])


def weights_html(weights: Tensor, rows: Sequence[str], columns: Sequence[str]) -> str:
    """A heatmap as a table; hovering over a cell shows its weight."""
    head = "".join(f'<th style="padding:0 4px">{text_html(token)}</th>' for token in columns)
    body = ""
    for token, row in zip(rows, weights.tolist(), strict=True):
        style = "min-width:2em;border:1px solid #ddd;background:rgba(0,114,178,{:.2f})"
        cells = "".join(f'<td title="{weight:.2f}" style="{style.format(weight)}"></td>' for weight in row)
        body += f'<tr><th style="text-align:right;padding-right:6px">{text_html(token)}</th>{cells}</tr>'
    return f'<table style="border-collapse:collapse"><tr><th></th>{head}</tr>{body}</table>'


def attention_explorer(maps_of: Callable[[str], AttentionMaps], example: str) -> widgets.VBox:
    """Choose a sentence, a kind of attention, a layer and a head."""
    maps = dict(maps_of(example))
    field, picture = _text_field(example), widgets.HTML()
    kind = widgets.Dropdown(options=list(maps), description="Attention")
    layer, head = widgets.IntSlider(1, min=1, description="Layer"), widgets.IntSlider(1, min=1, description="Head")

    def draw(_: object = None) -> None:
        if not maps:  # the sentence was refused, and the reason stays in view
            return
        weights, rows, columns = maps[kind.value]
        layer.max, head.max = weights.shape[:2]
        picture.value = weights_html(weights[layer.value - 1, head.value - 1], rows, columns)

    def read(_: object) -> None:
        maps.clear()
        try:
            maps.update(maps_of(field.value))
            draw()
        except CourseError as error:
            picture.value = text_html(error)

    draw()
    field.observe(read, "value")
    for control in (kind, layer, head):
        control.observe(draw, "value")
    return widgets.VBox([field, kind, layer, head, picture])
