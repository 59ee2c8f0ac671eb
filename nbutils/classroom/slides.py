"""A deck for each lesson. Its equations, taught code, figures and questions are shown; its prose is the notes."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from nbutils.classroom.copies import without_page_links, without_solutions
from nbutils.classroom.web import mathml, write_fonts
from nbutils.course.lesson import FIGURES_MIME
from nbutils.files import write_atomically
from nbutils.tools.notebooks import read_notebook

# Heights are estimates, in lines of prose. The browser shrinks a slide that still turns out too full.
_ROOM = 14
_LINE_LENGTH = 85
_CODE_LINES = 21
_CODE_HEIGHT = _ROOM / (_CODE_LINES + 2)
_TABLE_ROWS = 12

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_MARKDOWN.use(dollarmath_plugin, renderer=lambda latex, options: mathml(latex, options["display_mode"]))
_PREDICT = re.compile(r"\bPredict\b")


@dataclass
class _Slide:
    heading: str
    kind: str = ""
    body: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    height: float = 0.0


class _Deck:
    def __init__(self) -> None:
        self.slides = [_Slide("", "title")]
        self.heading = self.section = ""
        self.ended = False  # whether the next thing needs a new slide

    def start(self, heading: str) -> None:
        if not self.slides[-1].body and self.slides[-1].kind != "title":
            self.slides[-1].kind = "section"
        self.slides.append(_Slide(heading))
        self.heading, self.ended = heading, False

    def show(self, html: str, height: float) -> None:
        last = self.slides[-1]
        if self.ended or last.kind == "title" or (last.body and last.height + height > _ROOM):
            self.start(self.heading or last.heading)
        self.slides[-1].body.append(html)
        self.slides[-1].height += height

    def say(self, markdown: str, extra: float = 0.0) -> None:
        lines = sum(math.ceil(len(re.sub(r"\]\(.*?\)", "", line)) / _LINE_LENGTH) for line in markdown.splitlines())
        self.show(_render(markdown), lines + 0.6 + extra)


def _render(markdown: str) -> str:
    return re.sub(r'href="(\d\d_\w+)\.ipynb', r'href="\1.html', _MARKDOWN.render(without_page_links(markdown)))


def _sentences(paragraph: str) -> list[str]:
    """Cut only where no emphasis, code or mathematics is open."""
    sentences = [""]
    for piece in re.split(r"(?<=[.?!] )(?=[A-Z*`])", paragraph):
        so_far = re.sub(r"`.*?`|\$.*?\$", "", sentences[-1])
        if re.search(r"[`$]", so_far) or so_far.count("**") % 2 or so_far.replace("**", "").count("*") % 2:
            sentences[-1] += piece
        else:
            sentences.append(piece)
    return sentences[1:]


def _add_prose(deck: _Deck, source: str) -> None:
    lines = re.sub(r"<details>.*?</details>", "", source, flags=re.DOTALL).split("\n")
    tokens = [token for token in _MARKDOWN.parse("\n".join(lines)) if token.level == 0 and token.map]
    blocks = [(token.type, "\n".join(lines[slice(*token.map or ())]).strip()) for token in tokens]
    for number, (kind, text) in enumerate(blocks):
        if kind == "heading_open":
            heading = _MARKDOWN.renderInline(text.lstrip("# "))
            if text.startswith("# "):
                deck.slides[0].heading = heading
                continue
            deck.section = deck.section if "Exercise" in heading else heading
            deck.start(heading)
        elif kind == "math_block":
            lead = _sentences(blocks[number - 1][1])[-1] if number and blocks[number - 1][0] == "paragraph_open" else ""
            lead = "" if deck.slides[-1].body and _render(lead)[3:] in deck.slides[-1].body[-1] else lead
            deck.ended |= "<pre" in "".join(deck.slides[-1].body)  # leave room for the code that follows it
            deck.show(_render(f"{lead}\n\n{text}"), 3 + math.ceil(len(lead) / _LINE_LENGTH))
        elif kind == "paragraph_open":
            _add_paragraph(deck, text, after_equation=number > 0 and blocks[number - 1][0] == "math_block")
        elif kind == "table_open":
            head, rule, *rows = text.splitlines()
            pages = math.ceil((len(rows) + len(text) / _LINE_LENGTH) / (2 * _TABLE_ROWS - 6))
            for start in range(0, len(rows), size := math.ceil(len(rows) / pages) or 1):
                deck.say("\n".join([head, rule, *rows[start : start + size]]))
        elif kind.endswith("list_open"):
            for item in re.split(r"\n(?=- |\d+\. )", text):
                deck.say(item)
        else:
            deck.say(text, extra=1)


def _add_paragraph(deck: _Deck, text: str, after_equation: bool) -> None:
    slide, sentences = deck.slides[-1], _sentences(text)
    if slide.kind == "title":
        (slide.notes if slide.body else slide.body).append(_render(text))
    elif text.startswith("**To explore"):
        deck.start("To explore")
        deck.say(text.partition("** ")[2])
        deck.heading, deck.ended = deck.section, True
    elif "Exercise" in deck.heading or text.startswith(("**Where we depart", "**Read next")):
        deck.say(text)
    else:
        asked = next((n for n, sentence in enumerate(sentences) if _PREDICT.search(sentence)), None)
        if asked is not None:
            deck.say("".join(sentences if len(text) < 4 * _LINE_LENGTH else sentences[max(0, asked - 1) :]))
            deck.ended = True  # so that the answer is not in sight
        elif not slide.body or text.startswith("**Answer") or (after_equation and text[0].islower()):
            deck.say("".join(sentences[:3]))
        deck.slides[-1].notes.append(_render(text))


def _code_pieces(source: str) -> Iterator[str]:
    """At most a slide each, cut at an empty line where there is one."""
    lines = source.split("\n")
    while len(lines) > _CODE_LINES:
        gaps = [number for number in range(5, _CODE_LINES + 1) if not lines[number].strip()]
        before_definitions = [number for number in gaps if re.match(r"\s*(def |class |@)", lines[number + 1])]
        cut = (before_definitions or gaps or [math.ceil(len(lines) / math.ceil(len(lines) / _CODE_LINES))])[-1]
        yield "\n".join(lines[:cut]).strip("\n")
        lines = lines[cut:]
    yield "\n".join(lines).strip("\n")


def _code_html(code: str) -> str:
    size = min(21, 1900 / max(1, *map(len, code.split("\n"))))  # pixels at which the longest line fits
    marked = highlight(code, PythonLexer(), HtmlFormatter(nowrap=True))
    return f'<pre class="code" style="font-size:{size:.1f}px">{marked}</pre>'


def _add_code(deck: _Deck, cell: Any) -> None:
    tags = cell.metadata.get("tags", [])
    if "exercise" in tags:
        deck.show(_code_html(cell.source.partition("\n")[0]), 2)
        deck.heading, deck.ended = deck.section, True
    elif "taught" in tags:
        for piece in _code_pieces(cell.source.strip()):
            deck.show(_code_html(piece), (piece.count("\n") + 3) * _CODE_HEIGHT)
    elif not tags:
        shown = [output.data for output in cell.outputs if "data" in output and FIGURES_MIME not in output.data]
        printed = "".join(output.get("text", "") for output in cell.outputs if output.get("name") == "stdout")
        printed += "".join(o.data.get("text/plain", "") for o in cell.outputs if o.output_type == "execute_result")
        lines = [*cell.source.split("\n"), *printed.strip().split("\n")]
        if (
            printed and not shown and deck.heading and len(lines) <= _CODE_LINES - 6 and max(map(len, lines)) <= 120
        ):  # a small worked example
            html = f'{_code_html(cell.source)}<pre class="printed">{escape(printed.rstrip())}</pre>'
            deck.show(html, (len(lines) + 4) * _CODE_HEIGHT)
        for data in shown:
            if "image/png" in data:
                alt = escape(data.get("text/plain", ""))
                deck.show(f'<img alt="{alt}" src="data:image/png;base64,{data["image/png"].strip()}">', _ROOM)
            elif "<ol>" in data.get("text/html", ""):  # a list that scrolls in the notebook: its start will do
                html = re.sub(
                    r"((?:<li>(?:(?!</li>).)*</li>){4})<li>.*?</ol>", r"\1</ol>…", data["text/html"], flags=re.DOTALL
                )
                deck.show(f'<div class="small">{html}</div>', _ROOM)
            elif "text/html" in data and not data["text/html"].startswith("<progress"):
                _add_table(deck, data["text/html"])


def _add_table(deck: _Deck, html: str) -> None:
    """A long table is divided between slides, each with its head."""
    rows = re.findall(r"<tr.*?</tr>", html, re.DOTALL)
    heights = [0.3 + 0.7 * math.ceil(len(re.sub(r"<.*?>", "", row)) / _LINE_LENGTH) for row in rows]
    if (pages := math.ceil((sum(heights) + 1) / _ROOM)) < 2 or len(rows) < 3:
        deck.show(f"<div>{html}</div>", 1.5 + (sum(heights) or len(re.sub(r"<.*?>", "", html)) / _LINE_LENGTH))
        return
    before, after = html[: html.index(rows[0]) + len(rows[0])], html[html.rindex("</tr>") + len("</tr>") :]
    for start in range(1, len(rows), size := math.ceil((len(rows) - 1) / pages)):
        deck.show(f"<div>{before}{''.join(rows[start : start + size])}{after}</div>", _ROOM)


def _slides(notebook: Any) -> list[_Slide]:
    deck = _Deck()
    for cell in without_solutions(notebook).cells:
        if cell.cell_type == "markdown":
            _add_prose(deck, cell.source)
        elif cell.cell_type == "code":
            _add_code(deck, cell)
    return deck.slides


def _document(title: str, slides: Sequence[_Slide]) -> str:
    sections = [
        f'<section class="{slide.kind}"><h2>{slide.heading}</h2><div class="room"><div class="body">'
        f"{''.join(slide.body)}</div></div><aside>{''.join(slide.notes)}</aside>"
        f"<footer>{title} · {number} / {len(slides)}</footer></section>"
        for number, slide in enumerate(slides, start=1)
    ]
    links = "".join(f'<link rel="stylesheet" href="assets/{name}.css">' for name in ("fonts", "code", "deck"))
    head = f'<meta charset="utf-8"><title>{title}</title><link rel="icon" href="data:,">{links}'
    return "\n".join(
        ['<!doctype html><html lang="en">', head, *sections, '<script src="assets/deck.js"></script></html>']
    )


def write_slides(lessons: Sequence[Path], out: Path) -> None:
    decks = {f"{lesson.stem}.html": _slides(read_notebook(lesson)) for lesson in lessons}
    pages = {name: _document(slides[0].heading, slides) for name, slides in decks.items()}
    items = "".join(f'<p><a href="{escape(name)}">{slides[0].heading}</a></p>' for name, slides in decks.items())
    keys = "<p>Arrows or Space: move. N: notes. F: full screen. Print for a PDF.</p>"
    pages["index.html"] = _document("Slides", [_Slide("Slides", body=[f'<div class="columns">{items}</div>', keys])])
    for name, page in pages.items():
        write_atomically(out / name, page)
    for name in ("deck.css", "deck.js"):
        write_atomically(out / "assets" / name, (files(__package__) / name).read_bytes())
    write_atomically(out / "assets" / "code.css", HtmlFormatter().get_style_defs(".code"))
    write_fonts("".join(pages.values()), out / "assets")
