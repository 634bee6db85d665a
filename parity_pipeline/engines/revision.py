"""A git repository's files as they were at a revision, in a temporary folder."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from parity_pipeline.engines.processes import run_command, temporary_folder
from parity_pipeline.errors import InputError

_CHECKOUT_SECONDS = 600
_LFS_POINTER = b"version https://git-lfs."
_LFS_POINTER_BYTES = 1024
# Git sets these for its hooks, where they would point us at the index that is being committed.
_HOOK_VARIABLES = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"}
# Each of these could write to the repository, or leave files out.
_SETTINGS_OFF = ("core.splitIndex", "core.fsmonitor", "core.sparseCheckout", "index.sparse", "submodule.recurse")


@dataclass(frozen=True)
class Checkout:
    """Called with a path in the working tree, it gives that path as it was at the revision."""

    revision: str
    commit: str
    working_tree: Path
    root: Path
    unavailable: tuple[tuple[Path, str], ...] = ()  # submodules and LFS files, each with what to do about it

    def __call__(self, path: Path) -> Path:
        then = self.locate(path)
        if then is None:
            raise InputError(f"{path}: is outside the git repository {self.working_tree}")
        for missing, reason in self.unavailable:
            if then.resolve().is_relative_to(missing):
                raise InputError(f"{path}: {reason}")
        if not then.exists():
            raise InputError(f"{path}: did not exist at {self.revision}, or was not committed")
        return then

    def locate(self, path: Path) -> Path | None:
        """Where `path` would be, or None if it is outside the repository. Links inside it are followed as they were."""
        path = path.absolute()
        for start in [*reversed(path.parents), path]:
            if start.resolve().is_relative_to(self.working_tree):
                inside = os.path.normpath(start.resolve().relative_to(self.working_tree) / path.relative_to(start))
                if Path(inside).parts[:1] != ("..",):
                    return self.root / inside
        return None

    def environment(self) -> dict[str, str]:
        """For a command: Python then finds the old modules before those of PYTHONPATH or an editable install."""
        today = list(filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
        usual = [
            f"{self.working_tree}",
            f"{self.working_tree}/src",
        ]  # where another environment's editable install leads
        located = [self.locate(Path(entry)) for entry in [*today, *sys.path, *usual]]
        then = [str(folder) for folder in located if folder and folder.exists()]
        return {**os.environ, "PYTHONPATH": os.pathsep.join(dict.fromkeys([*then, *today]))}


@contextmanager
def checked_out(revision: str, path: Path) -> Iterator[Checkout]:
    """The repository that holds `path`, at `revision`. Its working tree, index, stash and refs are left alone.

    Raises InputError if there is no such repository or revision.
    """
    working_tree = _working_tree(path)
    commit = _commit(revision, working_tree)
    if commit is None:
        raise InputError(_why_unknown(revision, working_tree))
    with temporary_folder() as folder:
        checkout = Checkout(revision, commit, working_tree, root=folder / "files" / working_tree.name)
        unavailable = tuple(_write_files(checkout, working_tree, commit, index=folder / "index"))
        yield replace(checkout, unavailable=unavailable)


def _git_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}


def _ask(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            ["git", "-C", folder, *arguments],
            env=_git_environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="surrogateescape",
        )
    except (OSError, ValueError) as error:
        raise InputError(f"--against needs git, which cannot be started: {error}") from None


def _working_tree(path: Path) -> Path:
    folder = next(each for each in [path.absolute(), *path.absolute().parents] if each.is_dir())
    answer = _ask(folder, "rev-parse", "--show-toplevel")
    if answer.returncode:
        raise InputError(
            f"{path}: is not in a git repository, which --against needs. Git says: {answer.stderr.strip()}"
        )
    return Path(answer.stdout.removesuffix("\n")).resolve()


def _commit(revision: str, repository: Path) -> str | None:
    found = revision
    for suffix in ("", "^{commit}"):  # in two steps, as `:/text` would take the suffix for more text
        answer = _ask(repository, "rev-parse", "--verify", "--quiet", "--end-of-options", found + suffix)
        found = answer.stdout.strip()
        if answer.returncode or not found.isalnum():
            return None
    return found


def _why_unknown(revision: str, repository: Path) -> str:
    unknown = f"--against {revision}: the repository {repository} has no such revision."
    remotes = _ask(repository, "remote").stdout.split()
    for remote in remotes:
        if _commit(f"{remote}/{revision}", repository):
            return f"{unknown} It has {remote}/{revision}: use --against {remote}/{revision}"
    if _ask(repository, "rev-parse", "--is-shallow-repository").stdout.strip() != "true":
        return unknown
    remote = "origin" if "origin" in remotes or not remotes else remotes[0]
    branch = revision.removeprefix(f"{remote}/")
    if set(branch) & set("~^@:") or set(branch) <= set("0123456789abcdef"):
        fetch = f"`git fetch --unshallow {remote} '+refs/heads/*:refs/remotes/{remote}/*'`"
    else:
        fetch = f"`git fetch --depth=1 {remote} {branch}:refs/remotes/{remote}/{branch}`"
        fetch += f" and use --against {remote}/{branch}"
    return f"{unknown} It is a shallow clone: run {fetch}. In GitHub Actions, give actions/checkout `fetch-depth: 0`."


def _write_files(checkout: Checkout, repository: Path, commit: str, *, index: Path) -> Iterator[tuple[Path, str]]:
    """Check the repository or a submodule out through an index of our own. Yield what this clone cannot supply."""
    revision = checkout.revision
    root = checkout.root / repository.relative_to(checkout.working_tree)
    root.mkdir(parents=True, exist_ok=True)
    index.unlink(missing_ok=True)
    settings = [f"{name}=false" for name in _SETTINGS_OFF] + [f"core.hooksPath={os.devnull}"]
    options = [word for setting in settings for word in ("-c", setting)]
    run_command(
        ["git", *options, f"--work-tree={root}", "read-tree", "--reset", "-u", commit],
        label=f"--against {revision}: git",
        folder=repository,
        stdin=b"",
        timeout=_CHECKOUT_SECONDS,
        environment=_git_environment() | {"GIT_INDEX_FILE": str(index)},
    )
    for entry in _ask(repository, "ls-tree", "-r", "-z", commit).stdout.split("\0")[:-1]:
        details, _, name = entry.partition("\t")
        _mode, kind, target = details.split()
        path = root / name
        if kind == "commit":
            if (repository / name / ".git").exists() and _commit(target, repository / name):
                yield from _write_files(checkout, repository / name, target, index=index)
            else:
                fetch = f"run `git submodule update --init`, and `git fetch origin {target}` in it"
                yield path, f"this clone lacks the submodule {name} as it was at {revision}: {fetch}"
        elif path.is_symlink():
            _redirect_link(path, repository / name, checkout)
        elif _is_lfs_pointer(path):
            fetch = f"run `git lfs install` and `git lfs fetch origin {commit}`"
            yield path, f"{name} is kept in Git LFS, and this clone lacks it as it was at {revision}: {fetch}"


def _redirect_link(link: Path, original: Path, checkout: Checkout) -> None:
    """A link into the working tree must lead to the old file, and one out of it to where it led."""
    target = Path(os.path.normpath(original.parent / link.readlink()))
    link.unlink()
    link.symlink_to(checkout.locate(target) or target)


def _is_lfs_pointer(path: Path) -> bool:
    return path.stat().st_size < _LFS_POINTER_BYTES and path.read_bytes().startswith(_LFS_POINTER)
