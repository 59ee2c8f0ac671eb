"""JupyterLab, the site and the slides in a real Chromium, which may reach nothing but this machine's loopback."""

import os
import re
import shutil
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from nbutils.classroom.copies import write_course
from nbutils.plots import changes_html, sources_html
from nbutils.plots.html import table_html
from nbutils.tools.notebooks import find_lessons, read_notebook, tagged, write_notebook

pytestmark = pytest.mark.browser
ROOT = Path(__file__).parents[2]
PATIENCE = 240_000  # milliseconds; other tests run beside these


@pytest.fixture(scope="module")
def browser():
    if not (program := os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Put chromium on the PATH, or name it in CHROMIUM.")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """`page.trouble` gathers scripts' errors and failed requests. Any request to another machine fails."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.route(re.compile(r"^https?://(?!(localhost|127\.0\.0\.1):)"), lambda route: route.abort())
    page = context.new_page()
    page.set_default_timeout(PATIENCE)
    page.trouble = []
    page.on("requestfailed", lambda request: page.trouble.append(request.url))
    page.on("pageerror", lambda error: page.trouble.append(str(error)))
    yield page
    context.close()


def stored_html():
    """With no kernel named, so that none is started."""
    pieces = [("She had ", " moved to New York", " by then.", "document 3"), ("", " and stayed.", "", "")]
    parts = [
        sources_html(pieces, "He"),
        changes_html("今天天汽很好", "今天天气很好"),
        table_html([{"figure": "price", "value": "$1 or $2"}], "a caption"),
        "<ruby>untrusted</ruby>",
    ]
    outputs = [nbformat.v4.new_output("display_data", {"text/html": part}) for part in parts]
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("", outputs=outputs)])


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """`python start.py lab`, on a quick copy of the lessons, since JupyterLab saves what it opens."""
    write_course(course := tmp_path_factory.mktemp("course"))
    for path in find_lessons(["00", "06"], course / "notebooks"):
        (cell,) = tagged(notebook := read_notebook(path), "parameters")
        cell.source += '\nprofile, data = "quick", "starter"'
        last = max(n for n, cell in enumerate(notebook.cells) if re.search(r"text_box\(|_explorer\(", cell.source))
        notebook.cells = notebook.cells[: last + 1]
        write_notebook(path, notebook)
    write_notebook(course / "untrusted.ipynb", stored_html())
    options = ["--no-browser", "--allow-root", f"--ServerApp.root_dir={course}"]
    home = {f"JUPYTER_{name}_DIR": str(course / f".{name}") for name in ("CONFIG", "RUNTIME")}
    environment = os.environ | home | {"OMP_NUM_THREADS": "1"}  # the browser needs a core too
    command = [sys.executable, ROOT / "start.py", "lab", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as starter:
        try:
            addresses = (re.search(r"http://(localhost|127\.0\.0\.1):\S+", line) for line in starter.stderr)
            address = next(filter(None, addresses))[0]
            threading.Thread(target=starter.stderr.read, daemon=True).start()  # a full pipe would stop the server
            yield address, psutil.Process(starter.pid).children()[0]
        finally:
            for process in psutil.Process(starter.pid).children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()


def test_lab_opens_lesson_00_on_loopback_and_wants_its_token(lab, page):
    address, server = lab
    page.goto(address)
    expect(page.locator(".jp-Notebook h1")).to_contain_text("00 · Start here")
    listening = {each.laddr.ip for each in server.net_connections() if each.status == psutil.CONN_LISTEN}
    assert listening and listening <= {"127.0.0.1", "::1"}
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"http://{urlsplit(address).netloc}/api/contents"
        )


def test_stored_html_reads_well_in_an_untrusted_notebook(lab, page):
    parts = urlsplit(lab[0])
    page.goto(f"http://{parts.netloc}/lab/workspaces/untrusted/tree/untrusted.ipynb?{parts.query}")
    page.locator(".jp-Dialog .jp-mod-reject").click()  # no kernel
    shown = page.locator(".jp-OutputArea-output")
    expect(shown.last).to_have_text("untrusted")
    assert page.locator("ruby").count() == 0  # so the sanitiser was at work

    def styles(html):
        return sorted(each for style in re.findall('style="(.*?)"', html) for each in style.split(";"))

    for number, output in enumerate(stored_html().cells[0].outputs):
        assert styles(shown.nth(number).inner_html()) == styles(output.data["text/html"])
    for character in (shown.locator("del"), shown.locator("ins")):
        below, above = character.bounding_box(), character.locator("xpath=../small").bounding_box()
        assert above["y"] + above["height"] / 2 < below["y"] and above["x"] <= below["x"] < above["x"] + above["width"]
    for theme in ("Dark", "Light"):
        page.get_by_role("menuitem", name="Settings", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Theme", exact=True).click()
        page.locator(".lm-Menu").get_by_text(f"JupyterLab {theme}", exact=True).click()
        expect(page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
        inks = shown.locator("*").evaluate_all("all => all.map(each => getComputedStyle(each).color)")
        assert {int(re.search(r"\d+", ink)[0]) > 128 for ink in inks} == {theme == "Dark"}


def run_all(page, address, lesson):
    """Returns the widget that the lesson's last cell shows."""
    parts, name = urlsplit(address), find_lessons([lesson])[0].name
    page.goto(f"http://{parts.netloc}/lab/workspaces/{lesson}/tree/notebooks/{name}?{parts.query}")
    expect(page.get_by_text("| Idle")).to_be_visible()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()
    return page.locator(".widget-vbox")


def test_a_typed_sentence_is_translated(lab, page):
    box = run_all(page, lab[0], "00")
    box.get_by_role("textbox").fill("I know Tom.")
    box.get_by_role("textbox").press("Enter")
    expect(box).to_contain_text("我认识汤姆。")


def test_the_attention_explorer_responds(lab, page):
    explorer = run_all(page, lab[0], "06")
    explorer.get_by_role("textbox").fill("我喜欢猫。")
    explorer.get_by_role("textbox").press("Enter")
    expect(explorer.locator("table")).to_contain_text("猫")
    first_head = explorer.locator("table").inner_html()
    explorer.locator(".noUi-handle").last.press("ArrowRight")
    page.wait_for_function("old => document.querySelector('.widget-vbox table').innerHTML != old", arg=first_head)


@pytest.fixture(scope="module")
def exported(nbutils, tmp_path_factory):
    out = tmp_path_factory.mktemp("课件")
    for kind in ("site", "slides"):
        done = nbutils("export", kind, "--out", out / kind)
        assert (done.returncode, done.stderr) == (0, "")  # so no link is broken
    return out


def fonts_drawn(page, selector):
    """Which fonts really drew the first match's text, if they came with the page."""
    session = page.context.new_cdp_session(page)
    session.send("DOM.enable"), session.send("CSS.enable")
    root = session.send("DOM.getDocument")["root"]["nodeId"]
    node = session.send("DOM.querySelector", {"nodeId": root, "selector": selector})
    return " ".join(
        f["familyName"] for f in session.send("CSS.getPlatformFontsForNode", node)["fonts"] if f["isCustomFont"]
    )


def assert_typeset(page, chinese):
    page.evaluate("document.fonts.ready")
    top, bottom = (part.bounding_box() for part in page.locator("mfrac").first.locator("> *").all())
    assert top["y"] + top["height"] <= bottom["y"]
    page.locator(chinese).filter(has_text="书").first.evaluate("element => element.id = 'chinese'")
    assert "STIX" in fonts_drawn(page, "mfrac mi") and "Noto Sans CJK SC" in fonts_drawn(page, "#chinese")


RAW_LATEX = r"[...document.querySelectorAll('math')].map(m => m.textContent).filter(text => /\\[a-z]/i.test(text))"


def test_the_site_needs_no_network(exported, page):
    for lesson in find_lessons():
        page.goto((exported / "site" / "notebooks" / f"{lesson.stem}.html").as_uri())
        assert page.evaluate(RAW_LATEX) == []
        assert page.evaluate("[...document.images].map(image => image.naturalWidth && image.alt.length)").count(0) == 0
        if lesson.stem.startswith("02"):
            assert_typeset(page, "article p")
    assert page.trouble == []
    for query, wanted in {"bucketing": "Tokenization", "因果掩码": "Masks and attention"}.items():
        page.get_by_placeholder("Search").fill(query)
        page.get_by_placeholder("Search").press("Enter")
        expect(page.locator("#search-results")).to_contain_text(wanted)


# For each slide: how far it had to shrink, and how far anything on it reaches past the room that it has.
FIT = """[...document.querySelectorAll('.room')].map(room => {
    const edge = room.getBoundingClientRect(), body = room.firstChild, range = document.createRange();
    range.selectNodeContents(body);
    const all = range.getBoundingClientRect();
    const over = Math.max(all.right - edge.right, all.bottom - edge.bottom);
    return [body.getBoundingClientRect().width / edge.width, over];
})"""


@pytest.mark.parametrize("lesson", find_lessons(), ids=lambda path: path.stem)
def test_a_deck_can_be_presented(exported, page, lesson, solutions):
    page.goto((exported / "slides" / f"{lesson.stem}.html").as_uri())
    page.evaluate("document.fonts.ready.then(fit)")
    fits = enumerate(page.evaluate(FIT), start=1)
    assert [(number, scale, over) for number, (scale, over) in fits if scale < 0.75 or over > 1] == []

    notebook, text = read_notebook(lesson), page.locator("body").text_content()
    equations = sum(cell.source.count("$$") // 2 for cell in notebook.cells if cell.cell_type == "markdown")
    pictures = sum("image/png" in o.get("data", {}) for cell in notebook.cells for o in cell.get("outputs", []))
    assert page.locator(".body math[display=block]").count() == equations and page.evaluate(RAW_LATEX) == []
    assert page.locator(".body img").count() == pictures and page.locator("progress").count() == 0
    assert not [name for name, code in solutions.items() if code.strip() in text]
    if lesson.stem.startswith("02"):
        assert_typeset(page, ".body td")
    page.keyboard.press("ArrowRight")
    expect(page.locator("section:visible footer")).to_contain_text("· 2 /")
    if lesson.stem.startswith("03"):  # its first figure is tall
        for _ in range(5):
            if not page.locator(".body img").first.is_visible():
                page.keyboard.press("ArrowRight")
        page.keyboard.press("z")
        assert page.locator(".body img").first.evaluate("picture => picture.offsetHeight") > 1184
    assert page.trouble == []
