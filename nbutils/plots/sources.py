"""Text whose copied phrases are coloured and numbered, with the source of each beside it. All text is escaped."""

from collections.abc import Sequence
from html import escape

from IPython.display import display

from nbutils.plots.html import text_html
from nbutils.plots.style import PALETTE

# A piece of text, with what stands before and after it in its source, and that source's name. No name: not copied.
Pieces = Sequence[tuple[str, str, str, str]]
_AROUND = 36  # characters of the source on each side


def sources_html(pieces: Pieces, prompt: str = "") -> str:
    text = [f"<b>{text_html(prompt)}</b>"]
    sources: list[str] = []
    for before, words, after, place in pieces:
        if not place:
            text.append(text_html(words))
            continue
        number = len(sources) + 1
        # Not <mark>, whose text is black in a dark theme too: an untrusted notebook loses `color:inherit`.
        marked = f'style="background:{PALETTE[number % len(PALETTE)]}55">{text_html(words)}</span>'
        hover = escape(f"{place}:{before}{words}{after}")
        text.append(f'<span title="{hover}" {marked}<sup>{number}</sup>')
        passage = f"…{text_html(before[-_AROUND:])}<span {marked}{text_html(after[:_AROUND])}…"
        sources.append(f"<li>{passage} <small>({text_html(place)})</small></li>")
    listed = f"<ol>{''.join(sources)}</ol>" if sources else "Nothing was copied."
    return (
        '<div style="display:flex;flex-wrap:wrap;gap:1em;margin-bottom:1em">'
        f'<div style="flex:2 1 18em;line-height:1.9;overflow-wrap:anywhere">{"".join(text)}</div>'
        f'<div style="flex:3 1 24em;max-height:22em;overflow:auto;font-size:0.9em;line-height:1.5">{listed}</div></div>'
    )


def show_sources(pieces: Pieces, prompt: str = "") -> None:
    plain = prompt + "".join(f" [{words.strip()}]" if place else words for _, words, _, place in pieces)
    display({"text/html": sources_html(pieces, prompt), "text/plain": plain}, raw=True)
