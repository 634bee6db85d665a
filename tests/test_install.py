"""A new project, and the package as users install it."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from tests.support.build import CI_COMMAND, ROOT, read_report, write
from tests.support.serving import parity_ui


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_init_overwrites_nothing(parity):
    own = [
        write(name, "mine") for name in ("new/parity.toml", "new/.gitignore", "new/fixtures/pairs/canonical/v03.json")
    ]
    assert parity("init", "new").status == 0
    assert [path.read_text() for path in own] == ["mine"] * 3
    assert not Path("new/fixtures/pairs/canonical/v04.json").exists()
    assert Path("new/.github/workflows/parity.yml").exists()
    assert "wrote" not in parity("init", "new").out


@pytest.fixture
def source(tmp_path_factory):
    """A repository of the project's files as they are now, with a snapshot that must not be packed."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("parity_pipeline", "fixtures"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore", ".gitattributes"):
        shutil.copy(ROOT / name, folder)
    write(folder / "fixtures/snapshot.parquet", "Yahoo's")
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for arguments in (("init",), ("add", "."), ("commit", "--no-gpg-sign", "-m", "All files")):
        run(*git, *arguments)
    return folder


@pytest.mark.install
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_works_in_an_empty_folder(source, tmp_path_factory, monkeypatch, origin):
    package, venv = f"git+{source.as_uri()}", tmp_path_factory.mktemp("venv")
    if origin == "wheel":
        run("uv", "build", "--wheel", source)
        (package,) = source.glob("dist/*.whl")
        assert not [name for name in zipfile.ZipFile(package).namelist() if name.endswith(".parquet")]
    run("uv", "venv", "--python", sys.executable, venv)
    run("uv", "pip", "install", "--python", venv, "--constraints", ROOT / "requirements.lock", package)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each process compiles Dagster again
    shutil.rmtree(source)
    monkeypatch.setenv("PATH", os.pathsep.join([str(venv / "bin"), os.defpath]))

    run("parity", "init")
    assert run("parity", "check").startswith("PASS: 3 of 3 pairs passed, on SYNTHETIC SAMPLE PRICES")
    if origin == "git":  # it builds the same wheel
        return
    from_the_command = read_report("parity-report")
    shutil.rmtree("parity-report")
    run(*CI_COMMAND)
    assert read_report("parity-report") == from_the_command
    with parity_ui() as url:
        query = json.dumps({"query": "{assetNodes {assetKey {path}}}"}).encode()
        with urlopen(Request(f"{url}/graphql", query, {"Content-Type": "application/json"})) as reply:
            assert {"assetKey": {"path": ["parity_report"]}} in json.load(reply)["data"]["assetNodes"]
