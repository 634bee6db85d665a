"""The old side sees the repository as it was, and the repository sees nothing of it."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from parity_pipeline.engines.function.interface import ProgramError
from parity_pipeline.engines.function.named import function_at_revision, source_path
from parity_pipeline.engines.processes import run_command
from parity_pipeline.engines.revision import checked_out
from parity_pipeline.errors import InputError
from tests.engines.test_functions import CLOSES, write

LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"


def git(*arguments, folder="repo"):
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "protocol.file.allow=always"]
    return subprocess.run(["git", "-C", folder, *settings, *arguments], check=True, capture_output=True).stdout


def commit(files, folder="repo"):
    for name, text in files.items():
        write(f"{folder}/{name}", text)
    git("init", "--initial-branch=main", folder=folder)
    git("add", ".", folder=folder)
    git("commit", "--no-gpg-sign", "--allow-empty", "-m", "Change", folder=folder)
    return Path(folder).absolute()


def old_weight(name, folder="repo"):
    with checked_out("main", source_path(name, Path(folder))) as at:
        return function_at_revision(name, Path(folder), at).call(CLOSES).iloc[0, 0]


def refusal(revision, path):
    with pytest.raises(InputError) as raised, checked_out(revision, Path(path)) as at:
        at(Path(path))
    return str(raised.value)


def test_files_are_as_they_were_and_the_repository_is_untouched(monkeypatch):
    repo = commit({"a/v04.json": "old", "b/one": "1", "b/two": "2", ".gitattributes": "* export-ignore"})
    (repo / "current").symlink_to("b/one")
    (repo / "absolute").symlink_to(repo / "a/v04.json")
    commit({})
    git("config", "core.splitIndex", "true")
    write(repo / "a/v04.json", "staged")
    git("add", ".")
    git("sparse-checkout", "set", "a")
    (repo / "current").unlink()
    (repo / "current").symlink_to("a/v04.json")
    write(repo / ".git/hooks/post-index-change", f"#!/bin/sh\ntouch '{repo}/hooked'").chmod(0o755)
    monkeypatch.setenv("GIT_DIR", ".git")  # as in a hook

    def state():
        return {path: path.lstat().st_ctime_ns for path in [repo, *repo.rglob("*")]}

    before = state()
    with checked_out("main", Path("repo/a/v04.json")) as at:
        then = [at(Path("repo", name)) for name in ("a/v04.json", "b/two", "current", "absolute", "../repo/a/../b/one")]
        assert [path.read_text() for path in then] == ["old", "2", "1", "old", "1"]
    assert state() == before
    assert not at.root.parent.exists()


def test_what_cannot_be_checked_out_says_why():
    assert "not in a git repository" in refusal("main", write("alone.py", ""))
    commit({"a.py": "", "model.bin": LFS_POINTER})
    assert refusal("mian", "repo/a.py").endswith("has no such revision.")
    assert "no such revision" in refusal("--all", "repo/a.py")
    assert "new.py: did not exist at main" in refusal("main", write("repo/new.py", ""))
    assert "model.bin is kept in Git LFS" in refusal("main", "repo/model.bin")
    git("branch", "release")
    git("clone", "repo", "clone", folder=".")
    assert "use --against origin/release" in refusal("release", "clone/a.py")


@pytest.mark.parametrize(("revision", "then"), [("main", "origin/main"), ("origin/main",) * 2, ("HEAD~1",) * 2])
def test_a_shallow_clone_is_told_a_command_that_works(revision, then):
    repo = commit({"a.py": "old"})
    git("switch", "-c", "feature")
    commit({"a.py": "new"})
    git("clone", "--depth=1", repo.as_uri(), "clone", folder=".")
    command = re.search(r"shallow clone: run `git (.*?)`", refusal(revision, "clone/a.py"))[1]
    git(*shlex.split(command), folder="clone")
    with checked_out(then, Path("clone")) as at:
        assert at(Path("clone/a.py")).read_text() == "old"


def test_a_submodule_is_as_it_was_or_is_named():
    library = commit({"scale.py": "SCALE = 2"}, "library")
    commit({"strategy.py": "from library.scale import SCALE\ndef weights(prices): return prices * SCALE"})
    git("submodule", "add", str(library))
    commit({})
    commit({"scale.py": "SCALE = 3"}, "repo/library")
    assert old_weight("strategy.py:weights") == 2
    git("clone", "repo", "clone", folder=".")
    with pytest.raises(ProgramError, match="lacks the submodule library as it was at main: run `git submodule update"):
        old_weight("strategy.py:weights", "clone")


def test_no_way_of_importing_leads_to_todays_code(monkeypatch, tmp_path):
    modules = ["rules/neighbour", "src/on_path", "lib/editable/__init__", "lib/editable/inner", "far/by_path", "in_cwd"]
    strategy = f"""
        import pathlib, sys
        sys.path.append("{tmp_path}/repo/far")
        import by_path, editable.inner, in_cwd, neighbour, on_path
        read = int(pathlib.Path(__file__).with_name("n.txt").read_text()) * int(open("n.txt").read())
        def weights(prices):
            return prices * read * by_path.N * editable.N * editable.inner.N * in_cwd.N * neighbour.N * on_path.N
        """
    repo = commit({"rules/strategy.py": strategy, "rules/n.txt": "2"} | {f"{name}.py": "N = 2" for name in modules})
    for name in modules:
        write(repo / f"{name}.py", "N = 3")
    write(repo / "rules/n.txt", "3")
    finder = f"""
        import importlib.util, sys
        class Editable:  # as setuptools installs one
            def find_spec(name, path=None, target=None):
                if name == "editable":
                    return importlib.util.spec_from_file_location(name, "{repo}/lib/editable/__init__.py")
        sys.meta_path.append(Editable)
        """
    site = write(repo / ".venv/site-packages/sitecustomize.py", finder).parent
    monkeypatch.setenv("PYTHONPATH", f"{site}:{repo}/src")
    monkeypatch.chdir(repo)
    assert old_weight("rules/strategy.py:weights", ".") == 2**8


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("open('{repo}/n.txt').read()", "reads .*n.txt in the working tree, which is not as it was at main"),
        ("import added_since", r"(?s)No module named 'added_since'.*File \"main:strategy.py\", line 2"),
        ("open('model.bin').read()", "model.bin is kept in Git LFS"),
        ("import copied", "an installed copy of the repository's code"),
    ],
)
def test_the_old_side_is_refused_what_it_cannot_have_as_it_was(monkeypatch, tmp_path, line, message):
    source = f"def weights(prices):\n    {line.format(repo=tmp_path / 'repo')}\n    return prices"
    repo = commit({"strategy.py": source, "n.txt": "2", "model.bin": LFS_POINTER})
    write(repo / "n.txt", "3")
    write(repo / "added_since.py", "")
    write("site-packages/copied.py", "")
    write("site-packages/desk-1.dist-info/RECORD", "copied.py,,")
    write("site-packages/desk-1.dist-info/direct_url.json", json.dumps({"url": repo.as_uri(), "dir_info": {}}))
    monkeypatch.setenv("PYTHONPATH", f"{repo}:{tmp_path}/site-packages")
    with pytest.raises(ProgramError, match=message):
        old_weight("strategy.py:weights")


def test_a_python_command_can_be_given_the_old_modules(monkeypatch):
    repo = commit({"src/scale.py": "print(2)"})
    write(repo / "src/scale.py", "print(3)")
    monkeypatch.setenv("PYTHONPATH", str(repo / "src"))
    with checked_out("main", repo) as at:
        options = {"label": "", "folder": at(repo), "stdin": b"", "timeout": 30, "environment": at.environment()}
        assert run_command([sys.executable, "-c", "import scale"], **options) == b"2\n"


def test_a_module_from_outside_the_repository_has_no_old_side(monkeypatch):
    commit({"a.py": ""})
    monkeypatch.syspath_prepend(write("other/strategy.py", "def weights(prices): return prices").parent.absolute())
    with pytest.raises(ProgramError, match="not from the repository as it was at main"):
        old_weight("strategy:weights")
