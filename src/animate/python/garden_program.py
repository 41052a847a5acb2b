"""Compiles a segment once. Each literal with a hole in it becomes a look-up of a value."""

from __future__ import annotations

import _ast as ast
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

LITERALS = "__moustaches__"
OWN_FOLDER = os.path.dirname(__file__)
POSITION = ("lineno", "col_offset", "end_lineno", "end_col_offset")


class Literals:
    """Has an attribute for each literal, since a `case` pattern can look up nothing else."""

    @staticmethod
    def documented(text: str) -> Callable[[object], object]:
        def decorate(function: object) -> object:
            function.__doc__ = text
            return function

        return decorate


class Program:
    def __init__(self, *fields: str) -> None:
        self.file, line, self.marker, self.source, self.written = fields
        self.padding = "\n" * (int(line) - 1)
        self.code: CodeType | None = None
        # For each attribute of Literals, what makes it from a step's values.
        self.makers: dict[str, Callable[[list[str]], object]] = {}
        pairs = zip(self.source.split("\n"), self.written.split("\n"))
        self.edited = {n for n, (a, b) in enumerate(pairs, int(line)) if a != b}

    def run(self, namespace: dict[str, Any], values: list[str]) -> None:
        self.code = self.code or self.compile()
        literals = Literals()
        for name, make in self.makers.items():
            setattr(literals, name, make(values))
        namespace.update({LITERALS: literals, "__loader__": self})
        if linecache := sys.modules.get("linecache"):
            linecache.cache.pop(self.file, None)
        exec(self.code, namespace)  # noqa: S102

    def get_source(self, _module: str = "") -> str:
        """As the module's loader, gives `traceback` and `inspect` the lines as written."""
        return self.padding + self.written

    def explain(self, error: BaseException) -> str:
        """A traceback without the worker's own frames."""
        import linecache
        import traceback

        lines = [line + "\n" for line in self.get_source().split("\n")]
        linecache.cache[self.file] = (0, None, lines, self.file)
        report = traceback.TracebackException.from_exception(error)
        parts = [report]
        for part in parts:
            part.stack[:] = [f for f in part.stack if os.path.dirname(f.filename) != OWN_FOLDER]
            linked = [part.__cause__, part.__context__, *(getattr(part, "exceptions", None) or [])]
            parts += filter(None, linked)
        return "".join(report.format())

    def compile(self) -> CodeType:
        try:
            source: Any = self.padding + self.source
            if self.edited:
                source = compile(source, self.file, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
                self.rewrite(source)
            code: CodeType = compile(source, self.file, "exec", dont_inherit=True)
            return code
        except SyntaxError as error:
            lines = self.get_source().split("\n")
            if error.lineno and error.lineno <= len(lines):
                error.text = lines[error.lineno - 1]
            if error.lineno in self.edited:
                error.offset = None
            raise

    def rewrite(self, tree: Any) -> None:
        nodes = [tree]
        for node in nodes:
            self.rewrite_docstring(node)
            for field in node._fields:
                child = getattr(node, field, None)
                children = child if isinstance(child, list) else [child]
                for index, item in enumerate(children):
                    if isinstance(item, ast.AST):
                        children[index] = self.replacement(item, node)
                        nodes.append(children[index])
                if isinstance(child, ast.AST):
                    setattr(node, field, children[0])
            # Placeholders shift columns, and a misplaced caret is worse than none.
            if self.edited & {getattr(node, "lineno", 0), getattr(node, "end_lineno", 0)}:
                node.col_offset = node.end_col_offset = -1

    def rewrite_docstring(self, node: Any) -> None:
        """Python takes only a constant for a docstring, so one with a hole is assigned."""
        is_function = isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
        if not is_function and not isinstance(node, (ast.Module, ast.ClassDef)) or not node.body:
            return
        text = node.body[0].value if isinstance(node.body[0], ast.Expr) else None
        if not isinstance(text, ast.Constant) or not isinstance(text.value, str):
            return
        if self.marker not in text.value:
            return
        if is_function:
            decorator = ast.Call(look_up("documented", node), [text], [])
            node.decorator_list.append(placed(decorator, node))
        else:
            name = placed(ast.Name("__doc__", ast.Store()), text)
            node.body[0] = placed(ast.Assign([name], text), text)

    def replacement(self, node: ast.AST, parent: ast.AST) -> Any:
        make = self.maker(node.value) if isinstance(node, ast.Constant) else None
        if not make:
            return node
        name = f"literal_{len(self.makers)}"
        self.makers[name] = make
        value = look_up(name, node)
        in_string = isinstance(parent, ast.JoinedStr)
        return placed(ast.FormattedValue(value, -1, None), node) if in_string else value

    def maker(self, constant: object) -> Callable[[list[str]], object] | None:
        if isinstance(constant, int) and constant.bit_length() < 128:
            before, _, hole = str(constant).partition(self.marker)
            return (
                (lambda values: number_or_text(values[int(hole)])) if hole and not before else None
            )
        if not isinstance(constant, (str, bytes)):
            return None
        # Latin-1 turns any bytes into text and back.
        text = constant if isinstance(constant, str) else constant.decode("latin-1")
        start, *rest = text.split("<" + self.marker)
        if not rest:
            return None
        pieces = [(int(hole), after) for hole, _, after in (p.partition(">") for p in rest)]
        if isinstance(constant, str):
            return lambda values: start + "".join([values[i] + after for i, after in pieces])
        return lambda values: (
            start.encode("latin-1")
            + b"".join([values[i].encode() + after.encode("latin-1") for i, after in pieces])
        )


def placed(node: Any, model: ast.AST) -> Any:
    for name in POSITION:
        setattr(node, name, getattr(model, name))
    return node


def look_up(attribute: str, model: ast.AST) -> Any:
    literals = placed(ast.Name(LITERALS, ast.Load()), model)
    return placed(ast.Attribute(literals, attribute, ast.Load()), model)


def number_or_text(value: str) -> object:
    """Follows JSON's grammar by hand, since importing `re` doubles a worker's start-up time."""
    mantissa, e, exponent = value.removeprefix("-").replace("E", "e").partition("e")
    whole, point, fraction = mantissa.partition(".")
    exponent = exponent[1:] if exponent.startswith(("+", "-")) else exponent
    is_number = (
        value.isascii()
        and whole.isdigit()
        and (whole == "0" or not whole.startswith("0"))
        and (not point or fraction.isdigit())
        and (not e or exponent.isdigit())
    )
    if not is_number:
        return value
    return float(value) if point or e else int(value)
