"""Importing the user's function as if it were run from its folder."""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import itertools
import os
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from .failures import OUR_PACKAGE, RefusedError


class AdapterFinder:
    """Asked last, it lends the backtester adapters to an environment that does not have this project."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        folders = {"parity_pipeline": [], "parity_pipeline.engines": [os.path.join(OUR_PACKAGE, "engines")]}
        if name not in folders:
            return None
        spec = ModuleSpec(name, loader=None, is_package=True)
        spec.submodule_search_locations = folders[name]
        return spec


def load_module(source: str, folder: str) -> ModuleType:
    """`source` is a file's path or a module's name."""
    if source.endswith(".py"):
        sys.path.append(folder)
        return _load_file(Path(source).resolve())
    if os.path.isdir(folder):
        os.chdir(folder)
    sys.path.insert(0, folder)
    sys.argv[:] = [source]
    return importlib.import_module(source)


def _load_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise RefusedError(f"there is no file {path}")
    os.chdir(path.parent)
    sys.path.insert(0, str(path.parent))
    sys.argv[:] = [str(path)]
    packages = list(itertools.takewhile(_is_package, path.parents))
    if packages and path.stem.isidentifier():  # it may import relatively, or by the package's name
        top = packages[-1]
        is_name_taken = top.name in sys.modules or (path.parent / f"{top.name}.py").exists()
        if not is_name_taken:
            sys.path.insert(1, str(top.parent))
            parts = path.relative_to(top.parent).with_suffix("").parts
            module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
            if module.__file__ == str(path):
                return module
    return run_file(str(path), f"{path.stem}_" if path.stem in sys.modules else path.stem)


def _is_package(folder: Path) -> bool:
    return folder.name.isidentifier() and (folder / "__init__.py").is_file()


def run_file(path: str, name: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def find_function(module: ModuleType, name: str) -> Callable[..., Any]:
    found: Any = module
    for part in name.split("."):
        if not hasattr(found, part):
            defined = [
                key
                for key, value in vars(module).items()
                if inspect.isfunction(value) and value.__module__ == module.__name__
            ]
            functions = f"Its functions are: {', '.join(defined[:20])}" if defined else "It defines no function"
            raise RefusedError(f"{os.path.basename(module.__file__ or module.__name__)} has no `{name}`. {functions}")
        found = getattr(found, part)
    if not callable(found):
        raise RefusedError(f"`{name}` is a {type(found).__name__}, not a function")
    return found  # type: ignore[no-any-return]
