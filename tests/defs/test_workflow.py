"""The starter workflow's own steps, run on a pull request's shallow clone."""

import os
import subprocess
from pathlib import Path

import yaml

from tests.support.build import read_report, write


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *arguments], check=True)


def test_a_pull_request_is_checked_against_its_base(parity, monkeypatch):
    base = "release/$(false);1"
    parity("init", "origin")
    write("origin/parity.toml", 'pairs = ["fixtures/pairs/canonical"]\nprices = ["fixtures/sample-prices.csv"]')
    git("init", "-q", "-b", base, "origin")
    git("-C", "origin", "add", ".")
    git("-C", "origin", "commit", "-qm", "Start")
    git("-C", "origin", "switch", "-qc", "change")
    port = Path("origin/fixtures/pairs/canonical/v04.json")
    port.write_text(port.read_text().replace(": 200", ": 150"))
    git("-C", "origin", "commit", "-qam", "Change the period")
    git("clone", "-q", "--depth=1", Path("origin").absolute().as_uri(), "clone")
    monkeypatch.chdir("clone")

    steps = yaml.safe_load(Path(".github/workflows/parity.yml").read_text())["jobs"]["parity"]["steps"]
    _install, _check, against, summarise = (step for step in steps if "run" in step)
    assert against["env"] == {"BASE": "${{ github.base_ref }}"}
    parity("check", "--out", "parity-report")
    environment = os.environ | {"BASE": base, "GITHUB_STEP_SUMMARY": "summary.md"}
    runs = [subprocess.run(["bash", "-ec", one["run"]], env=environment, check=False) for one in (against, summarise)]
    assert [run.returncode for run in runs] == [1, 0]
    assert read_report("parity-report/against-base")["pairs"][0]["sides"][0] == f"v04.json at origin/{base}"
    assert Path("summary.md").read_text().count("## FAIL") == 2
