"""Compiling the user's functions again, with a hook round each expression and loop."""

import ast
import linecache
import os
import warnings
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

from .reach import nested_code
from .syntax import PLACEHOLDER, Hooking

AddSite = Callable[[dict[str, Any]], object]


def hooked_code(functions: list[FunctionType], add_site: AddSite) -> dict[FunctionType, CodeType]:
    """New code for each function whose source is at hand. `add_site` gives the hook for a described expression."""
    by_file: dict[str, dict[object, CodeType]] = {}
    hooked = {}
    for function in functions:
        file = function.__code__.co_filename
        if file not in by_file:
            by_file[file] = _compile(file, function.__globals__, add_site)
        if code := by_file[file].get(_identity(function.__code__)):
            hooked[function] = code
    return hooked


def _compile(file: str, namespace: dict[str, Any], add_site: AddSite) -> dict[object, CodeType]:
    linecache.checkcache(file)
    hooking = Hooking()
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = hooking.visit(ast.parse("".join(linecache.getlines(file, namespace))))
            module = compile(ast.fix_missing_locations(tree), file, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError):
        return {}
    hooks = {
        f"{PLACEHOLDER}{number}": add_site({**site, "id": f"{file}#{number}", "file": os.path.basename(file)})
        for number, site in enumerate(hooking.sites)
    }
    return {_identity(code): code for code in nested_code(_with_hooks(module, hooks))}


def _with_hooks(code: CodeType, hooks: dict[str, object]) -> CodeType:
    """The hooks become constants of the code, so the user's namespaces gain no name."""

    def replace(constant: object) -> object:
        if isinstance(constant, CodeType):
            return _with_hooks(constant, hooks)
        return hooks.get(constant, constant) if isinstance(constant, str) else constant

    return code.replace(co_consts=tuple(map(replace, code.co_consts)))


def _identity(code: CodeType) -> object:
    """What a function's old and new code share. Lambdas on one line differ in where they end."""
    end = None
    if code.co_name == "<lambda>":
        end = max((last or 0, column or 0) for _, last, _, column in code.co_positions())
    return code.co_qualname, code.co_firstlineno, code.co_freevars, code.co_varnames[: code.co_argcount], end
