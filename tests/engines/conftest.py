import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def zipline_python(tmp_path_factory):
    """An environment with zipline and pandas 2, and without this project."""
    folder = tmp_path_factory.mktemp("zipline")
    subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, folder], check=True)
    subprocess.run(["uv", "pip", "install", "--quiet", "--python", folder, "zipline-reloaded==3.2.1"], check=True)
    return str(folder / "bin/python")
