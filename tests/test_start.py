import ast
import importlib.util
import os
import shutil
import subprocess
import sys
import tomllib
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, files, requires, version
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from bootstrap import install, machine

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PINS = [Requirement(line) for line in (ROOT / "requirements.txt").read_text("utf-8").splitlines()[1:]]


def load_start():
    spec = importlib.util.spec_from_file_location("start", ROOT / "start.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.fixture
def start():
    return load_start()


@pytest.fixture
def pip(monkeypatch, tmp_path):
    """An empty .venv, and a stand-in for every program that the installer runs. `cuda` is what its torch reports."""
    (site := tmp_path / ".venv/lib/python3/site-packages").joinpath("pip").mkdir(parents=True)
    state = SimpleNamespace(calls=[], status=0, cuda="", starts=True, site=site)

    def call(words, **_):
        state.calls.append(words)
        if "--editable" in words:
            (site / "_editable_impl_transformer_notebooks.pth").touch()
        return "pip" in words and state.status

    def ask(*words):
        return SimpleNamespace(returncode=not state.starts, stdout=state.cuda * ("-c" in words), stderr="a\nno DLL\n")

    monkeypatch.setattr(install, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(install, "PYTHON", Path(sys.executable))
    monkeypatch.setattr(install, "_ask", ask)
    monkeypatch.setattr(install.subprocess, "call", call)
    monkeypatch.setattr(machine, "cuda_build", lambda: "cu126")
    monkeypatch.setattr(machine, "getproxies", dict)
    monkeypatch.setattr(machine, "LONGEST_PATH", 20)
    monkeypatch.setattr(machine.shutil, "disk_usage", lambda _: SimpleNamespace(free=10**11))
    monkeypatch.delenv(install.INDEX_VARIABLE, raising=False)
    return state


@pytest.mark.parametrize(
    ("platform", "config", "build", "index"),
    [
        ("linux", "", "cpu", "/cpu"),
        ("win32", "global.timeout='60'", "cu130", "/cu130"),
        ("darwin", "", "cpu", None),
        ("linux", "global.index-url='https://mirror.example/simple'", "cpu", None),
        ("linux", ":env:.find-links='wheels'", "cu130", None),
    ],
)
def test_torch_comes_from_its_own_index_unless_pip_has_one(pip, platform, config, build, index):
    options = install.torch_options(platform, config, build)
    assert options[-1].endswith(index) if index else options == []


def test_installs_once_and_again_after_a_failure(pip):
    pip.status = 1
    with pytest.raises(SystemExit, match="installation failed"):
        install.set_up(gpu=False)
    pip.status, pip.starts = 0, False
    with pytest.raises(SystemExit, match=r"does not start \(no DLL\)"):
        install.set_up(gpu=False)
    pip.starts = True
    install.set_up(gpu=False)
    assert "--editable" in pip.calls[-1] and not list(pip.site.glob("*.pth"))
    pip.calls.clear()
    install.set_up(gpu=False)
    assert pip.calls == []


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has one build")
def test_a_mirror_that_gives_the_cpu_build_is_found_out_and_can_be_put_right(pip, monkeypatch, capsys):
    install.set_up(gpu=True)
    assert "gave PyTorch's cpu build, and your card needs cu126" in capsys.readouterr().err
    monkeypatch.setenv(install.INDEX_VARIABLE, "https://mirror.example/cu126")
    pip.calls, pip.cuda = [], "12.6"
    install.set_up(gpu=True)
    assert pip.calls[0][-3:] == ["--force-reinstall", "--index-url", "https://mirror.example/cu126"]
    pip.calls = []
    install.set_up(gpu=False), install.set_up(gpu=True)
    assert pip.calls == [] and "gave" not in capsys.readouterr().err


def test_an_interrupted_installation_is_finished_and_its_half_package_installed_again(start, pip, monkeypatch):
    whole, half = (pip.site / f"{name}-1.dist-info" for name in ("whole", "half"))

    def interrupted(words, **_):
        for folder in (whole, half):
            folder.mkdir(parents=True, exist_ok=True)
        (whole / "INSTALLER").touch()
        raise KeyboardInterrupt

    for root in ("here", "moved"):  # the first installation, and then a change to a finished one
        monkeypatch.setattr(install, "ROOT", ROOT / "tests" / ".." if root == "moved" else ROOT)
        with monkeypatch.context() as patch, pytest.raises(SystemExit, match="interrupted; run the same command again"):
            patch.setattr(subprocess, "call", interrupted)
            start.main(["run"])
        assert start.main(["run"]) == 0 and "--editable" in pip.calls[-2]
        assert whole.exists() and not half.exists()


def test_what_is_installed_is_compiled_but_for_its_tests_and_despite_a_broken_file(monkeypatch, tmp_path):
    site = tmp_path / "tests" / "lib/python3/site-packages"
    for name in ("pip/broken", "pip/used", "pip/tests/unused", "transformers/models/unused", "unittests/used"):
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / f"{name}.py").write_text("(" * name.endswith("broken"))
    monkeypatch.setattr(install, "VENV", tmp_path / "tests")
    monkeypatch.setattr(install, "PYTHON", Path(sys.executable))
    install._compile()
    assert [path.name.partition(".")[0] for path in site.rglob("*.pyc")] == ["used", "used"]


def test_the_package_is_found_in_a_chinese_folder_with_no_pth_file(tmp_path, ascii_locale):
    (package := tmp_path / "王小明 José" / "nbutils").mkdir(parents=True)
    (package / "__init__.py").write_text("from nbutils import part")
    (package / "part.py").write_text("")
    (package / "__main__.py").write_text("import nbutils, os; print(os.path.exists(nbutils.part.__file__))")
    (site := tmp_path / "site").mkdir()
    install.point_to_package(site, package)
    environment = os.environ | ascii_locale | {"PYTHONPATH": str(site)}
    assert subprocess.check_output([sys.executable, "-m", "nbutils"], cwd=tmp_path, env=environment).strip() == b"True"


@pytest.mark.parametrize("number", [(3, 7), (3, 10), (3, 15)])
def test_an_unsupported_python_gets_one_sentence(monkeypatch, number):
    ast.parse((ROOT / "start.py").read_text("utf-8"), feature_version=min(number, (3, 11)))  # or it could not say it
    monkeypatch.setitem(sys.modules, "sys", SimpleNamespace(version_info=number, version="3.x (main)", exit=sys.exit))
    with pytest.raises(SystemExit, match=r"^The course needs Python 3.11 to 3.14, and this is 3.x: "):
        load_start()


@pytest.mark.parametrize(
    ("python", "facts", "said"),
    [
        ("win-amd64", {}, None),
        ("win-arm64", {}, "Windows on Arm"),
        ("win32", {}, "no build for win32"),
        ("linux-aarch64", {"libc_ver": ("glibc", "2.28")}, None),
        ("linux-x86_64", {"libc_ver": ("glibc", "2.17")}, "glibc 2.28"),
        ("linux-x86_64", {"libc_ver": ("", "")}, "glibc 2.28"),
        ("linux-ppc64le", {}, "no build for linux-ppc64le"),
        ("macosx-10.9-universal2", {"machine": "arm64", "mac_ver": ("14.0",)}, None),
        ("macosx-10.9-universal2", {"machine": "arm64", "mac_ver": ("13.6.1",)}, "this is 13.6.1"),
        ("macosx-10.9-universal2", {"machine": "x86_64", "version": "RELEASE_X86_64"}, "an Intel Mac. Use Colab"),
        ("macosx-10.9-x86_64", {"machine": "x86_64", "version": "RELEASE_ARM64_T8103"}, "Intel Python on Apple"),
    ],
)
def test_a_system_with_no_pytorch_is_named_before_any_download(pip, monkeypatch, python, facts, said):
    monkeypatch.setattr(machine.sysconfig, "get_platform", lambda: python)
    for name, value in facts.items():
        monkeypatch.setattr(machine.platform, name, lambda value=value: value)
    assert refusal(pip) is None if said is None else said in refusal(pip)


def refusal(pip):
    try:
        install.set_up(gpu=False)
    except SystemExit as stop:
        assert pip.calls == []
        return str(stop)


def test_a_path_too_long_for_windows_is_refused_only_where_the_limit_holds(pip, monkeypatch):
    monkeypatch.setattr(machine.platform, "system", lambda: "Windows")
    with monkeypatch.context() as patch:
        patch.setattr(machine, "LONGEST_PATH", 300)  # which no system allows in one name
        assert "move the folder to a short path" in refusal(pip)
    assert refusal(pip) is None and [path.name for path in install.VENV.parent.iterdir()] == [".venv"]


def test_no_installed_path_is_longer_than_the_one_that_is_tried():
    installed = [file for pin in PINS if not pin.marker or pin.marker.evaluate() for file in files(pin.name) or []]
    assert max(len(f".venv/Lib/site-packages/{file}") for file in installed) <= machine.LONGEST_PATH


def test_a_full_disk_and_a_socks_proxy_are_named_together(pip, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**9))
    monkeypatch.setattr(machine, "getproxies", lambda: {"all": "socks5://127.0.0.1:1080"})
    monkeypatch.delenv("PIP_NO_INDEX", raising=False)
    assert "has 1.0 free" in refusal(pip) and "SOCKS" in refusal(pip)
    monkeypatch.setattr(machine, "getproxies", lambda: {"all": "socks5://127.0.0.1:1080", "https": "http://127.0.0.1"})
    assert "SOCKS" not in refusal(pip)


@pytest.mark.parametrize(
    ("card", "build"),
    [("6.0, 580.65.06", "cu126"), ("8.6, 551.23", "cu126"), ("7.5, 580.65", "cu130"), ("12.0, 575.1", "cu130")],
)
def test_the_cuda_build_covers_the_card_and_its_driver(monkeypatch, card, build):
    monkeypatch.setattr(subprocess, "check_output", lambda *_, **__: f"{card}\n")
    assert machine.cuda_build() == build


@pytest.mark.parametrize("failing", ["mypy", "a lesson", None])
def test_one_failed_check_fails_the_test_command(start, monkeypatch, tmp_path, capfd, failing):
    (tmp_path / "test_beside.py").write_text(f"def test_it():\n    assert {failing != 'a lesson'}\n")
    start.ROOT, start.LESSON_TESTS = tmp_path, "test_beside.py"
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("CI", "true")
    real = start.run_check
    monkeypatch.setattr(
        start, "run_check", lambda words: real(words) if words[1:] == ["test_beside.py"] else int(words[0] == failing)
    )
    assert start.test(full=False) == bool(failing)
    assert ("1 failed" if failing == "a lesson" else "1 passed") in capfd.readouterr().out


def test_what_is_installed_is_at_its_pin():
    for pin in PINS:
        assert (pin.marker and not pin.marker.evaluate()) or version(pin.name) in pin.specifier, pin


@pytest.mark.parametrize(
    ("python", "system"),
    list(product(["3.11.0", "3.11.9", "3.12.3", "3.13.1", "3.14.0"], ["linux", "win32", "darwin"])),
)
def test_the_pins_hold_all_that_each_system_and_python_needs(python, system):
    facts = {
        "python_version": python[:4],
        "python_full_version": python,
        "sys_platform": system,
        "platform_system": {"linux": "Linux", "win32": "Windows", "darwin": "Darwin"}[system],
        "os_name": "nt" if system == "win32" else "posix",
        "extra": "",
    }
    assert python in SpecifierSet(PROJECT["requires-python"])

    def needed(requirements):
        return [each for each in requirements if not each.marker or each.marker.evaluate(facts)]

    pinned = {canonicalize_name(pin.name): next(iter(pin.specifier)).version for pin in needed(PINS)}
    wanted = [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["test"]]
    for name in pinned:
        with suppress(PackageNotFoundError):  # it is another system's
            wanted += requires(name) or []
    for each in needed(map(Requirement, wanted)):
        if not each.name.startswith(("nvidia", "cuda", "triton")):  # torch's build pins its own
            assert pinned[canonicalize_name(each.name)] in each.specifier, each


def test_conda_takes_the_same_pins_and_a_supported_python():
    *conda, pip = yaml.safe_load((ROOT / "environment.yml").read_text("utf-8"))["dependencies"]
    assert pip == {"pip": ["-r requirements.txt", "-e ."]}
    assert conda[1:] == ["pip"] and conda[0].removeprefix("python=") in SpecifierSet(PROJECT["requires-python"])


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has one build")
def test_a_first_installation_that_failed_remembers_its_build_and_its_room(pip, monkeypatch):
    pip.status = 1
    for gpu, free in [(False, 10**10), (False, 10**9), (True, 10**10)]:
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: SimpleNamespace(free=free))
        with pytest.raises(SystemExit, match="installation failed"):
            install.set_up(gpu)
        assert ("--force-reinstall" in pip.calls[-1]) == gpu
