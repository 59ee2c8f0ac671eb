"""Tables and notices. All text is escaped.

A fresh clone is untrusted, so stored HTML may use only the tags and styles that JupyterLab's sanitiser keeps.
"""

from collections.abc import Mapping, Sequence
from html import escape

from IPython.display import display


def rounded(value: float, digits: int = 4) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.{digits}g}"


def _format(value: object) -> str:
    if isinstance(value, float):
        return rounded(value, 3)
    return f"{value:,}" if type(value) is int else str(value)


def text_html(value: object) -> str:
    # Jupyter typesets whatever stands between two dollar signs, unless each has an element to itself.
    return escape(_format(value)).replace("$", "<span>$</span>")


def table_html(rows: Sequence[Mapping[str, object]], caption: str = "") -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align:left">{text_html(c)}</{tag}>' for c in cells) + "</tr>"

    columns = list(dict.fromkeys(column for row in rows for column in row))
    body = "".join(line("td", [row.get(column, "") for column in columns]) for row in rows)
    style = "caption-side:bottom;text-align:left;white-space:nowrap"
    note = f'<caption style="{style}">{text_html(caption)}</caption>' if caption else ""
    return f"<table>{note}<thead>{line('th', columns)}</thead><tbody>{body}</tbody></table>"


def table(rows: Sequence[Mapping[str, object]], caption: str = "") -> None:
    """Show rows that map a column's name to its value."""
    lines = [" | ".join(map(_format, cells)) for cells in [*rows[:1], *(row.values() for row in rows)]]
    display({"text/html": table_html(rows, caption), "text/plain": "\n".join([*lines, caption]).strip()}, raw=True)


def notice(message: str) -> None:
    style = "border:3px solid #D55E00;background:#FFF3E0;color:#000;padding:1em;font-size:1.15em;font-weight:bold"
    display(
        {"text/html": f'<div role="alert" style="{style}">{text_html(message)}</div>', "text/plain": message}, raw=True
    )
