"""Finding the user's own functions, and the whole numbers in their settings, from the one that is called."""

import gc
import os
import sys
import sysconfig
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType, FrameType, FunctionType, ModuleType

_MOST_OBJECTS = 20_000
_LONGEST_PERIOD = 1500
_OUR_PACKAGE = os.path.abspath(os.path.join(__file__, "..", "..", "..", "..")) + os.sep
_STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
_OPAQUE_PACKAGES = ("pandas", "numpy", "logging", "threading")


@dataclass
class Reach:
    functions: list[FunctionType] = field(default_factory=list)
    numbers: set[int] = field(default_factory=set)


def could_be_period(value: object) -> bool:
    return type(value) is int and 1 < value <= _LONGEST_PERIOD


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def reachable_from(function: object) -> Reach:
    """Follows the names that the user's code uses, and whatever objects, classes and decorators hold."""
    home = _installed_package(function)
    reach = Reach()
    waiting, seen = deque([function]), {id(function): function}
    while waiting and len(seen) < _MOST_OBJECTS:
        each = waiting.popleft()
        if could_be_period(each):
            reach.numbers.add(each)  # type: ignore[arg-type]
        if type(each) is FunctionType and _is_users(each.__code__.co_filename, home):
            reach.functions.append(each)
        for held in _held_by(each, home):
            if id(held) not in seen:
                seen[id(held)] = held
                waiting.append(held)
    return reach


def _held_by(each: object, home: str | None) -> list[object]:
    kind = type(each)  # isinstance would run a lazy object's own code
    if type(each) is FunctionType:
        held = [each.__closure__, each.__defaults__, each.__kwdefaults__, each.__dict__]
        return [*held, *_named_in(each)] if _is_users(each.__code__.co_filename, home) else [*held]
    if issubclass(kind, ModuleType):
        return _members(each) if _is_users(vars(each).get("__file__"), home) else []
    if issubclass(kind, type):
        module = sys.modules.get(str(vars(each).get("__module__")))
        is_users = _is_users(getattr(module, "__file__", None), home) or _has_users_method(each, home)
        return [*_members(each), each.__bases__] if is_users else []  # type: ignore[attr-defined]
    if kind is FrameType or str(kind.__module__).partition(".")[0] in _OPAQUE_PACKAGES:
        return []
    return gc.get_referents(each)[:1000]


def _members(owner: object) -> list[object]:
    return [value for name, value in vars(owner).items() if name not in ("__builtins__", "__loader__", "__spec__")]


def _has_users_method(owner: object, home: str | None) -> bool:
    return any(type(each) is FunctionType and _is_users(each.__code__.co_filename, home) for each in _members(owner))


def _named_in(function: FunctionType) -> Iterator[object]:
    for code in nested_code(function.__code__):
        yield from (abs(each) if type(each) is int else each for each in code.co_consts)
        for name in code.co_names:
            yield function.__globals__.get(name, sys.modules.get(name))  # the second for an import inside it


def _installed_package(function: object) -> str | None:
    """The folder of the function's own package, which is the user's even if it was installed."""
    name = str(getattr(function, "__module__", "")).partition(".")[0]
    file = getattr(sys.modules.get(name), "__file__", None)
    if not file or file.startswith(_OUR_PACKAGE) or name in sys.stdlib_module_names:
        return None
    return str(file).removesuffix("__init__.py")


def _is_users(file: object, home: str | None) -> bool:
    if not isinstance(file, str):
        return False
    if home and file.startswith(home):
        return True
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(file.split(os.sep))
    return not is_installed and not file.startswith((_OUR_PACKAGE, _STANDARD_LIBRARY, "<frozen"))
