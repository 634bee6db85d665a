"""Where hooks go in a syntax tree. `a + b` becomes `HOOK.see(a + b)`, and `for x in y` takes `HOOK.each(y)`."""

import ast
import copy
from typing import Any

PLACEHOLDER = "\0hook "

_COMPUTED = (ast.Call, ast.BinOp, ast.UnaryOp, ast.Subscript, ast.Attribute, ast.IfExp, ast.ListComp)
_COMPARING_METHODS = ("gt", "ge", "lt", "le")
_ROW_METHODS = ("iterrows", "itertuples", "items")
_COMPILERS = ("jit", "njit", "vectorize", "guvectorize")


class Hooking(ast.NodeTransformer):
    """`sites` describes each hook, by the number in its placeholder."""

    def __init__(self) -> None:
        self.sites: list[dict[str, Any]] = []
        self._names: dict[ast.AST, tuple[str, int]] = {}  # the variable that an expression is given to, and its line
        self._compared: set[ast.AST] = set()
        self._in_comparison: set[ast.AST] = set()  # with the terms of a compared sum or product
        self._paths: set[ast.AST] = set()  # as `self.book` in `self.book[day] = 1`, which must stay the same object

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.pattern | ast.JoinedStr | ast.arguments | ast.Assert | ast.Raise):
            return node
        self._note_children(node)
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load) and node not in self._paths
        is_wanted = isinstance(node, _COMPUTED) or (
            isinstance(node, ast.Name) and (node in self._compared or node in self._names)
        )
        if not (is_read and is_wanted):
            return super().visit(node)
        hook = self._site(node)
        return self._call(hook, "see", super().visit(node), at=node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        if any(_last_name(decorator) in _COMPILERS for decorator in node.decorator_list):
            return node
        is_generator = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in ast.walk(node))
        self.generic_visit(node)
        if not is_generator:
            arguments = [ast.Name(each.arg, ast.Load()) for each in [*node.args.posonlyargs, *node.args.args]]
            node.body = [self._within(self._call(self._site(node), "enter", *arguments, at=node), node.body)]
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        return self._loop(node)

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        return self.generic_visit(node) if node.is_async else self._loop(node)

    def visit_While(self, node: ast.While) -> ast.AST:
        test = node.test
        self.generic_visit(node)
        if not (isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Lt | ast.LtE)):
            return node
        hook = self._site(test)
        test.left = self._call(hook, "count", test.left, at=test)
        return self._within(self._call(hook, "scope", at=test), [node])

    def visit_Assign(self, node: ast.Assign) -> list[ast.AST]:
        target = node.targets[0]
        unpacked = target.elts if isinstance(target, ast.Tuple) and not isinstance(node.value, ast.Tuple) else []
        rereads = [self._reread(each, node.value) for each in unpacked if _is_plain(each)]
        return [self.generic_visit(node), *rereads]

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.AST]:
        rereads = [self._reread(node.target, node)] if _is_plain(node.target) else []
        return [self.generic_visit(node), *rereads]

    def _note_children(self, node: ast.AST) -> None:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                self._names |= {value: _variable(target) for target, value in zip(targets, values, strict=True)}
            case ast.Assign([target, *_], value) | ast.AnnAssign(target, _, value) | ast.NamedExpr(target, value):
                if value and not isinstance(target, ast.Tuple):
                    self._names[value] = _variable(target)
            case ast.DictComp(value=value) | ast.ListComp(elt=value) if node in self._names:
                self._names[value] = self._names[node]
            case ast.Dict(keys, values):
                for key, each in zip(keys, values, strict=True):
                    if isinstance(key, ast.Constant) and isinstance(key.value, str) and not key.value.isupper():
                        self._names[each] = (key.value, each.lineno)
            case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE(), *_], others):
                self._compared |= {left, *others}
            case ast.Call(ast.Attribute(owner, method), arguments) if method in _COMPARING_METHODS:
                self._compared |= {owner, *arguments}
            case ast.Call(ast.Attribute(_, "assign"), _, keywords):
                for keyword in keywords:
                    computed = keyword.value.body if isinstance(keyword.value, ast.Lambda) else keyword.value
                    self._names[computed] = (keyword.arg or "", keyword.lineno)
            case ast.Call(ast.Attribute(ast.Name(name), "append"), [value]):
                self._names[value] = (name, value.lineno)
        if node in self._compared:
            self._in_comparison.add(node)
        if node in self._in_comparison and isinstance(node, ast.BinOp | ast.UnaryOp):
            self._in_comparison.update(ast.iter_child_nodes(node))
        match node:
            case ast.Call(func=ast.Attribute() as bound):
                self._paths.add(bound)
            case ast.Subscript(owner, _, context) | ast.Attribute(owner, _, context):
                is_written = node in self._paths and not isinstance(owner, ast.Call | ast.BinOp | ast.UnaryOp)
                if not isinstance(context, ast.Load) or (is_written and isinstance(owner, ast.Attribute)):
                    self._paths.add(owner)

    def _loop(self, node: ast.For | ast.comprehension) -> ast.AST:
        """The hook goes round the innermost iterable, whose length or dates tell what the turns stand for."""
        original = copy.deepcopy(node.iter)
        holder: Any = node
        outer = node.iter
        while _last_name(original) in ("zip", "enumerate") and _has_first_argument(original):
            holder, outer, original = outer, outer.args[0], original.args[0]  # type: ignore[attr-defined]
        hook = self._site(original, slack=_slack(original))
        self.generic_visit(node)
        if isinstance(outer, ast.Call) and isinstance(outer.func, ast.Attribute) and outer.func.attr in _ROW_METHODS:
            outer.func.value = self._call(hook, "source", outer.func.value, at=outer)
        if holder is node:
            node.iter = self._call(hook, "each", node.iter, at=outer)
        else:
            holder.args[0] = self._call(hook, "each", holder.args[0], at=outer)
        return node

    def _reread(self, target: ast.expr, origin: ast.AST) -> ast.AST:
        read = copy.deepcopy(target)
        read.ctx = ast.Load()  # type: ignore[attr-defined]
        self._names[read] = _variable(target)
        seen = self._call(self._site(read), "see", read, at=target)
        self.sites[-1]["text"] = ast.unparse(origin)
        return ast.copy_location(ast.Assign([copy.deepcopy(target)], seen), target)

    def _site(self, node: Any, slack: int = 0) -> str:
        name, line = self._names.get(node, ("", node.lineno))
        self.sites.append(
            {
                "name": name,
                "line": line,
                "text": ast.unparse(node) if isinstance(node, ast.expr) else "",
                "is_compared": node in self._compared,
                "is_bound": isinstance(node, ast.BinOp | ast.UnaryOp) and node in self._in_comparison,
                "calls": _last_name(node) if isinstance(node, ast.Call) else "",
                "slack": slack,
            }
        )
        return f"{PLACEHOLDER}{len(self.sites) - 1}"

    @staticmethod
    def _call(hook: str, method: str, *arguments: ast.expr, at: ast.AST) -> ast.expr:
        call = ast.Call(ast.Attribute(ast.Constant(hook), method, ast.Load()), list(arguments), [])
        return ast.copy_location(call, at)

    @staticmethod
    def _within(manager: ast.expr, body: list[ast.stmt]) -> ast.stmt:
        return ast.copy_location(ast.With([ast.withitem(manager)], body), body[0])


def _last_name(node: ast.AST) -> str:
    match node:
        case ast.Call(function):
            return "" if isinstance(function, ast.Call) else _last_name(function)
        case ast.Attribute(attr=name) | ast.Name(name):
            return name
    return ""


def _has_first_argument(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and bool(node.args) and not isinstance(node.args[0], ast.Starred)


def _is_plain(target: ast.expr) -> bool:
    """Whether it can be read and written once more with no effect."""
    return isinstance(target, ast.Name) or (isinstance(target, ast.Attribute) and isinstance(target.value, ast.Name))


def _variable(target: ast.expr) -> tuple[str, int]:
    """`out[i]` is the variable `out`, but `frame["rsi"]` and `frame.at[i, "rsi"]` are a column's own."""
    match target:
        case ast.Subscript(ast.Attribute(frame, "loc" | "at"), ast.Tuple([_, ast.Constant(str() as column)])):
            return f'{ast.unparse(frame)}["{column}"]', target.lineno
    while isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Constant | ast.JoinedStr):
        target = target.value
        if isinstance(target, ast.Attribute) and target.attr in ("loc", "iloc", "at", "iat"):
            target = target.value
    return ast.unparse(target).replace("'", '"'), target.lineno


def _slack(iterable: ast.AST) -> int:
    """How far `range(len(closes) - 1)` stops short of the end."""
    match iterable:
        case ast.Call(ast.Name("range"), [stop] | [_, stop, *_]):
            match stop:
                case ast.BinOp(_, ast.Sub(), ast.Constant(int() as slack)):
                    return slack
                case ast.BinOp(_, ast.Add(), ast.Constant(int() as excess)):
                    return -excess
    return 0
