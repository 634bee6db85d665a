"""Keeping the old side of a comparison with a revision away from today's files, which would give a wrong pass."""

from __future__ import annotations

import csv
import filecmp
import glob
import json
import os
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, all_suffixes
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote, urlparse

from .failures import RefusedError
from .watching import is_installed


class Revision:
    def __init__(self, name: str, working_tree: str, root: str, unavailable: dict[str, str]) -> None:
        self.name = name
        self.working_tree, self.root = Path(working_tree), Path(root)
        self.unavailable = unavailable
        self._checked: set[str] = set()
        self._installed_copies = self._find_installed_copies()

    def redirect_imports(self) -> None:
        """Cover PYTHONPATH and editable installs, whether they add a folder or a finder."""
        sys.path[:] = [self._then(entry) or entry for entry in sys.path]
        if os.environ.get("PYTHONPATH"):  # for the processes that the function starts
            entries = os.environ["PYTHONPATH"].split(os.pathsep)
            os.environ["PYTHONPATH"] = os.pathsep.join(self._then(entry) or entry for entry in entries)
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        finders = [finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec is None or not spec.has_location or not spec.origin:
            return spec
        then = self._then(spec.origin)
        if then is None:
            return spec
        folder = Path(then).parents[0 if spec.submodule_search_locations is None else 1]
        old = PathFinder.find_spec(name, [str(folder)])
        if old is None:
            raise ModuleNotFoundError(f"No module named {name!r} at {self.name}", name=name)
        return old

    def require_old_source(self, path: str) -> None:
        if not Path(path).resolve().is_relative_to(self.root):
            raise RefusedError(f"is imported from {path}, not from the repository as it was at {self.name}")

    def require_old_files(self, paths: Iterable[str]) -> None:
        """Refuse the result if any of these files, which the function read, was not as at the revision."""
        for path in sorted(set(paths) - self._checked):
            real = Path(path).resolve()
            for part in (real, *real.parents):
                if str(part) in self.unavailable:
                    raise RefusedError(self.unavailable[str(part)])
            if path in self._installed_copies:
                raise RefusedError(
                    f"imports {path}, an installed copy of the repository's code, which is not that of "
                    f"{self.name}. Install it in editable mode (pip install -e)"
                )
            if (then := self._then(path)) and os.path.isfile(path) and not _is_same(path, then):
                raise RefusedError(
                    f"reads {path} in the working tree, which is not as it was at {self.name}. "
                    "Only a path relative to `__file__` or to the function's folder leads to the old file"
                )
            self._checked.add(path)

    def hide_folder(self, text: str) -> str:
        """The checkout's own path means nothing to the user, and differs from run to run."""
        return text.replace(f"{self.root}{os.sep}", f"{self.name}:").replace(str(self.root), f"{self.name}:.")

    def _then(self, today: str) -> str | None:
        """The old counterpart of a path in the working tree. An environment that lies there has none."""
        for path in (Path(os.path.abspath(today)), Path(today).resolve()):
            if path.is_relative_to(self.working_tree) and not self._is_exempt(path):
                return str(self.root / path.relative_to(self.working_tree))
        return None

    def _is_exempt(self, path: Path) -> bool:
        environments = [Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)]
        is_environment = any(
            path.is_relative_to(prefix) and not self.working_tree.is_relative_to(prefix) for prefix in environments
        )
        return is_environment or is_installed(str(path)) or path.is_relative_to(self.root)

    def _find_installed_copies(self) -> set[str]:
        """The modules that `pip install .` copied from this repository."""
        copies = set()
        for entry in sys.path:
            for record in map(Path, glob.glob(os.path.join(glob.escape(entry), "*.dist-info", "direct_url.json"))):
                origin = json.loads(record.read_bytes())
                url = urlparse(origin.get("url", ""))
                is_ours = url.scheme == "file" and Path(unquote(url.path)).resolve().is_relative_to(self.working_tree)
                if is_ours and "archive_info" not in origin and not origin.get("dir_info", {}).get("editable"):
                    rows = csv.reader(record.with_name("RECORD").read_text(encoding="utf-8").splitlines())
                    copies |= {os.path.join(entry, row[0]) for row in rows if row}
        return copies


def _is_same(today: str, then: str) -> bool:
    if os.path.isfile(then):
        return filecmp.cmp(today, then, shallow=False)
    return not today.endswith(tuple(all_suffixes()))  # data that git does not hold has no older version
