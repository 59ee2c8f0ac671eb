"""The working copies that `lab` opens, so that a learner's work never meets a `git pull`."""

import os
import re
import runpy
import sys
from pathlib import Path

from nbutils.classroom.edition import as_build_edition
from nbutils.classroom.originals import edited_masters, is_behind, masters, readable_original, record_copies
from nbutils.errors import CourseError, log
from nbutils.files import course_folder, write_atomically
from nbutils.tools.notebooks import write_notebook

BUILD_FOLDER = "work-build"
_LARGEST_COPIED = 20_000_000  # bytes, of a learner's own file; a larger one is linked
_ROOT_OPTION = r"--(?:notebook-dir|\w+App\.(?:root|notebook)_dir)[=\n](.*)"


def work_folder() -> Path:
    """Beside `notebooks`, so that a link to ../docs leads where it did."""
    if not (course_folder("notebooks").parent / "start.py").is_file():
        raise CourseError("There are no lessons here: go to their folder, or make one with `nbutils init DIR`.")
    return course_folder("notebooks").with_name("work")


def copies_in_use(build: bool = False) -> Path:
    """The handouts in the working folder, or what `init` wrote there; otherwise the checkout's working copies."""
    names = ["expected.toml", *(master.name for master in masters())]
    nearby = (Path.cwd() / "notebooks", Path.cwd())
    folder = next((folder for folder in nearby if any((folder / name).is_file() for name in names)), None)
    folder = folder if folder and not folder.samefile(course_folder("notebooks")) else work_folder()
    return folder.with_name(BUILD_FOLDER) if build and folder.name in ("work", "notebooks") else folder


def add_working_copies() -> None:
    """Copy the lessons that `work` lacks. The first time, bring along the learner's own files and runs too."""
    source, work, lessons = course_folder("notebooks"), work_folder(), masters()
    if not (work / "expected.toml").exists():  # written last, so that an interrupted start is taken up again
        for path in sorted(source.iterdir()):
            if path not in lessons and not re.fullmatch(r"\..*|__pycache__|expected\.toml|assignments", path.name):
                _bring(path, work / path.name)
    missing = [master for master in lessons if not os.path.lexists(work / master.name)]
    record_copies(work, missing)
    for master in missing:
        write_atomically(work / master.name, master.read_bytes())
    _renew_ranges(work)


def add_build_copies(folder: Path) -> None:
    """Make the lessons that the folder lacks, as the course gave them, whatever has been answered in the masters."""
    missing = [master for master in masters() if not os.path.lexists(folder / master.name)]
    record_copies(folder, missing)
    for master in missing:
        write_notebook(folder / master.name, as_build_edition(readable_original(master), master.name[:2]))
    _renew_ranges(folder)


def _renew_ranges(folder: Path) -> None:
    note = b"# For `nbutils run` in this folder. `lab` renews this file, so edit the one in notebooks/.\n"
    write_atomically(folder / "expected.toml", note + (course_folder("notebooks") / "expected.toml").read_bytes())


def _bring(path: Path, place: Path) -> None:
    """So that a path such as "runs/zh-en-laptop" in a lesson's settings means what it did."""
    if os.path.lexists(place):
        return
    place.parent.mkdir(exist_ok=True)
    try:
        if path.is_file() and path.stat().st_size <= _LARGEST_COPIED:
            write_atomically(place, path.read_bytes())
        else:
            place.symlink_to(Path("..", "notebooks", path.name), target_is_directory=path.is_dir())
    except OSError:  # Windows lets few users make a link
        log.warning(f"{path.name} stays in notebooks/: in a lesson, call it ../notebooks/{path.name} from now on.")


def _numbers(lessons: list[Path]) -> str:
    return ", ".join(path.name[:2] for path in lessons)


def prepare(folder: Path) -> None:
    if building := folder.name == BUILD_FOLDER:
        add_build_copies(folder)
        log.warning(f"Your copies of the build edition are in {folder}")
    elif folder == course_folder("notebooks").with_name("work"):
        add_working_copies()
        log.warning(f"Your copies of the lessons are in {folder}")
        if edited := edited_masters():
            log.warning(
                f"Edited in notebooks/ itself: {_numbers(edited)}. A copy has only the edits from before it was made. "
                "Once work/ has all that you want, `git restore notebooks` discards them there, ready for `git pull`."
            )
    if behind := [master for master in masters() if (folder / master.name).is_file() and is_behind(folder, master)]:
        command = "python start.py" if (folder.parent / "start.py").is_file() else "nbutils"
        log.warning(
            f"The course has changed these lessons since your copies were made: {_numbers(behind)}. "
            f"`{command} restore {behind[0].name[:2]}{' --build' * building}` "
            "brings in the new one, and keeps your answers."
        )


def _first_page(options: list[str], edit_masters: bool, build: bool) -> str:
    """Get the copies ready, go to the folder that JupyterLab is to serve, and say where the lessons are in it."""
    if edit_masters:
        os.chdir(work_folder().parent)
    if edit_masters or {"--version", "--help", "--help-all", "-h"} & set(options):
        return "tree/notebooks"
    folder, root = copies_in_use(build), re.search(_ROOT_OPTION, "\n".join(options))
    if root and Path(root[1]).expanduser().resolve() != folder.parent:
        if build:
            raise CourseError(f"Run `nbutils lab --build` in {root[1]} itself, without naming it.")
        return "tree/notebooks"  # of another course, such as `init` writes
    try:
        prepare(folder)
    except (CourseError, OSError) as error:
        if not (folder / masters()[0].name).is_file():
            raise
        log.warning(f"Opening your copies as they are. {error}")
    if folder.name not in ("work", "notebooks", BUILD_FOLDER):
        return "tree"  # handouts, which link to nothing outside their folder
    if not root:
        os.chdir(folder.parent)
    # In a workspace of their own, or JupyterLab would reopen the masters that were open last time.
    return "tree/notebooks" if folder.name == "notebooks" else f"workspaces/{folder.name}/tree/{folder.name}"


def open_lab(options: list[str], edit_masters: bool = False, build: bool = False) -> None:
    """Run JupyterLab in this process, with `options` as its command line."""
    if edit_masters and build:
        raise CourseError("The build edition is made from the masters, and has none of its own: choose one option.")
    page = _first_page(options, edit_masters, build)
    first = "" if page == "tree" else masters()[0].name
    sys.argv = ["jupyter-lab", f"--LabApp.default_url=/lab/{page}/{first}", *options]
    runpy.run_module("jupyterlab", run_name="__main__")
