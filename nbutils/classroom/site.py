"""The lessons and the reference pages as a static site, built by Sphinx with MyST-NB. No cell is run."""

import io
import sys
from collections.abc import Sequence
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.console import strip_escape_sequences
from sphinx.util.docutils import docutils_namespace, patch_docutils

from nbutils.classroom.copies import reference_pages, without_solutions
from nbutils.classroom.web import mathml, write_fonts
from nbutils.course.lesson import FIGURES_MIME
from nbutils.files import course_folder, write_atomically
from nbutils.tools.notebooks import read_notebook, tagged, write_notebook

_SETTINGS = {
    "extensions": ["myst_nb", __name__],
    "project": "The Transformer, from the masks up",
    "root_doc": "index",
    "nb_execution_mode": "off",
    "nb_merge_streams": True,
    "myst_enable_extensions": ["dollarmath"],
    "myst_heading_anchors": 3,
    "html_theme": "furo",
    "html_title": "The Transformer, from the masks up",
    "html_math_renderer": "mathml",
    "html_copy_source": False,
    "html_show_copyright": False,
    "html_static_path": ["_static"],
    "html_css_files": ["fonts.css", "course.css"],
}
_CSS = """body { --font-stack: "Course Chinese", system-ui, sans-serif;
  --font-stack--headings: var(--font-stack); --font-stack--monospace: "Course Chinese", Menlo, Consolas, monospace }
@media (min-width: 90em) { .content { width: 54em } }
.cell_output .text_html, div.math { overflow-x: auto }
.cell_output .text_html { background: white; color: black; padding: 0.3em }
.cell_output :is(td, th) { padding: 0.1em 0.6em }
div.math { margin: 1em 0; overflow-y: hidden; padding: 0.2em 0 }
details { margin: 0.6em 0 } summary { cursor: pointer }
"""


def _write_math(writer: Any, node: Any) -> None:
    block = isinstance(node, nodes.math_block)
    writer.body.append(
        f'<div class="math">{mathml(node.astext(), True)}</div>' if block else mathml(node.astext(), False)
    )
    raise nodes.SkipNode


def setup(app: Sphinx) -> dict[str, bool]:
    """Sphinx calls this, since `_SETTINGS` names this module as an extension."""
    app.add_html_math_renderer("mathml", (_write_math, None), (_write_math, None))
    return {"parallel_read_safe": True}


def _page(lesson: Path, solutions: bool) -> Any:
    notebook = read_notebook(lesson) if solutions else without_solutions(read_notebook(lesson))
    notebook.cells = [cell for cell in notebook.cells if cell not in tagged(notebook, "install")]
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "python"}
    notebook.metadata.pop("widgets", None)  # with it, the page would load their scripts from the network
    for output in (output for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output):
        output.data.pop(FIGURES_MIME, None)
        if picture := output.data.pop("image/png", None):  # as HTML, because MyST-NB would lose the alt text
            alt = escape(output.metadata.get("image/png", {}).get("alt", ""))
            output.data["text/html"] = f'<img alt="{alt}" src="data:image/png;base64,{picture.strip()}">'
    return notebook


def _stage(lessons: Sequence[Path], solutions: bool, source: Path) -> None:
    for path, content in (pages := reference_pages()).items():
        write_atomically(source / path, content)
    for lesson in lessons:
        write_notebook(source / "notebooks" / lesson.name, _page(lesson, solutions))
    index = (course_folder("docs").parent / "README.md").read_text(encoding="utf-8")
    contents = {
        "Lessons": [f"notebooks/{lesson.stem}" for lesson in lessons],
        "Reference": [path.with_suffix("").as_posix() for path in pages if path.suffix == ".md"],
    }
    for caption, names in contents.items():
        index += "\n".join(["", "```{toctree}", ":hidden:", f":caption: {caption}", "", *names, "```", ""])
    write_atomically(source / "index.md", index)
    written = [path for path in source.rglob("*") if path.suffix in (".md", ".ipynb")]
    write_fonts("".join(path.read_text(encoding="utf-8") for path in written), source / "_static")
    write_atomically(source / "_static" / "course.css", _CSS)


def write_site(lessons: Sequence[Path], out: Path, solutions: bool = True) -> None:
    """Sphinx's warnings, such as of a broken link, are passed on."""
    with TemporaryDirectory() as scratch, patch_docutils(), docutils_namespace():
        source, built, warnings = Path(scratch, "source"), Path(scratch, "html"), io.StringIO()
        _stage(lessons, solutions, source)
        Sphinx(source, None, built, Path(scratch, "trees"), "html", dict(_SETTINGS), None, warnings).build()
        for path in built.rglob("*"):
            if path.is_file():
                write_atomically(out / path.relative_to(built), path.read_bytes())
        sys.stderr.write(strip_escape_sequences(warnings.getvalue()).replace(str(source), "."))
