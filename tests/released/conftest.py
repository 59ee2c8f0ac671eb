import json
import shutil
import zipfile
from pathlib import Path

import pytest

RELEASE = Path(__file__).with_name("adbd769")


@pytest.fixture(scope="session")
def released():
    return json.loads((RELEASE / "surface.json").read_bytes())


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(RELEASE / "stored", tmp_path / "stored")


@pytest.fixture(scope="session")
def lessons(tmp_path_factory):
    zipfile.ZipFile(RELEASE / "lessons.zip").extractall(folder := tmp_path_factory.mktemp("lessons"))
    return folder
