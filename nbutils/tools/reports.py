"""A run's three reports: metrics.json, junit.xml and report.html."""

import math
import re
from html import escape
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

from nbutils.files import write_atomically, write_json
from nbutils.plots.html import rounded, table_html
from nbutils.tools.runner import Result
from nbutils.training.formats import FORMAT_VERSION

_STYLE = """body {font-family: sans-serif; max-width: 52em; margin: 2em auto}
td, th {padding: 0.2em 1em; border-bottom: 1px solid #ddd} .failed {color: #b03a00} .passed {color: #00694d}"""


def write_reports(results: list[Result], out: Path) -> None:
    write_json(out / "metrics.json", {result.lesson: _metrics(result) for result in results})
    write_atomically(out / "junit.xml", _junit(results))
    head = f'<meta charset="utf-8"><title>Course run</title><style>{_STYLE}</style>'
    body = "\n".join(map(_section, results))
    write_atomically(out / "report.html", f'<!doctype html><html lang="en">{head}<h1>Course run</h1>\n{body}</html>\n')


def _metrics(result: Result) -> dict[str, object]:
    return {
        "format_version": FORMAT_VERSION,
        "status": result.status,
        "seconds": round(result.seconds, 1),
        "peak_mb": result.peak_mb,
        "profile": result.profile,
        "data": result.data,
        "figures": {f.name: f.value if math.isfinite(f.value) else None for f in result.figures},
        "problems": result.problems,
    }


def _junit(results: list[Result]) -> bytes:
    failures = sum(bool(result.problems) for result in results)
    suite = ElementTree.Element("testsuite", name="lessons", tests=str(len(results)), failures=str(failures))
    for result in results:
        case = ElementTree.SubElement(suite, "testcase", classname="lessons", name=result.lesson)
        case.set("time", f"{result.seconds:.1f}")
        if result.problems:
            message = re.sub(r"[\x00-\x1f]", " ", "; ".join(result.problems))  # XML cannot hold control characters
            ElementTree.SubElement(case, "failure", message=message)
    return ElementTree.tostring(suite, encoding="utf-8", xml_declaration=True)


def _section(result: Result) -> str:
    name = escape(result.lesson)
    rows = [
        {"figure": f.name, "value": rounded(f.value), "range": result.ranges.get(f.name, "not checked"), "cell": f.cell}
        for f in result.figures
    ]
    return (
        f'<h2><a href="{quote(result.lesson)}.ipynb">{name}</a> '
        f'<span class="{result.status}">{result.status}</span></h2>'
        f"<p>{result.seconds:.1f} s, peak memory {result.peak_mb:,} MB, "
        f"profile {result.profile}, {result.data} data</p>"
        + "".join(f'<p class="failed">{escape(problem)}</p>' for problem in result.problems)
        + table_html(rows)
    )
