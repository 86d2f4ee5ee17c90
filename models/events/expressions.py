"""Where a producer keeps a field: a dotted path, or `=` and a JMESPath expression."""

import html
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from operator import methodcaller
from typing import Any

import jmespath
from jmespath import functions
from jmespath.exceptions import JMESPathError

from models.errors import InputError

Document = dict[str, Any]
Getter = Callable[[Document], Any]

_LOOKS_LIKE_EXPRESSION = re.compile(r"[=!]=|\|\||&&|\[[?*]?\]|\[\?|^join\(")


class _AddedFunctions(functions.Functions):
    @functions.signature({"types": ["string", "null"]})
    def _func_lower(self, text: str | None) -> str | None:
        return text and text.lower()

    @functions.signature({"types": ["string", "null"]})
    def _func_unescape(self, text: str | None) -> str | None:
        return text and html.unescape(text)


_OPTIONS = jmespath.Options(custom_functions=_AddedFunctions())


def is_expression(path: str) -> bool:
    return path.startswith("=")


def getter(path: str) -> Getter:
    """Raises ValueError if the path is not well formed. It gives None where the record has nothing."""
    if is_expression(path):
        return partial(_evaluate, _compiled(path))
    if _LOOKS_LIKE_EXPRESSION.search(path):
        raise ValueError(f'an expression starts with "=", as in "= {path}"')
    return partial(_follow, path=path.split(".")) if "." in path else methodcaller("get", path)


def field_picker(paths: Mapping[str, str]) -> Callable[[Document], Document]:
    """Gives each name what its path holds. Paths into one object share the way there, for speed."""
    getters = {name: getter(path) for name, path in paths.items()}
    computed = [name for name, path in paths.items() if is_expression(path)]
    by_parent: dict[tuple[str, ...], list[tuple[str, str]]] = {}
    for name, path in paths.items():
        if name not in computed:
            *steps, key = path.split(".")
            by_parent.setdefault(tuple(steps), []).append((name, key))
    groups = list(by_parent.items())

    def pick(document: Document) -> Document:
        picked = {}
        for steps, keys in groups:
            parent: Any = document
            for step in steps:
                parent = parent.get(step) if type(parent) is dict else None
            if type(parent) is dict:
                for name, key in keys:
                    if key in parent:
                        picked[name] = parent[key]
            else:
                for name, _ in keys:
                    picked[name] = getters[name](document)
        for name in computed:
            picked[name] = getters[name](document)
        return picked

    return pick


def keys_read(path: str) -> set[str]:
    """Every key that the path or expression names, at any depth."""
    if is_expression(path):
        return {node["value"] for node in _nodes(_compiled(path).parsed) if node["type"] == "field"}
    return {path, *path.split(".")}


def objects_along(document: Document, steps: Sequence[str]) -> list[Document]:
    """The record and each object that the steps lead through, innermost first."""
    objects = [document]
    for step in steps:
        if not isinstance(inner := objects[0].get(step), dict):
            break
        objects.insert(0, inner)
    return objects


def _compiled(path: str) -> Any:
    try:
        expression = jmespath.compile(path[1:].strip())
    except JMESPathError as error:
        raise ValueError(f"not a JMESPath expression: {str(error).splitlines()[0].rstrip(':')}") from None
    for node in _nodes(expression.parsed):
        if node["type"] == "function_expression" and not hasattr(_AddedFunctions, f"_func_{node['value']}"):
            raise ValueError(f"JMESPath has no function {node['value']}()")
    return expression


def _nodes(node: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    yield node
    for child in node["children"]:
        if isinstance(child, dict):
            yield from _nodes(child)


def _evaluate(expression: Any, document: Document) -> Any:
    try:
        return expression.search(document, _OPTIONS)
    except (JMESPathError, TypeError, OverflowError):
        # The library's own message quotes the value.
        raise InputError(f"`{expression.expression}` met a missing field, or one of another type") from None


def _follow(value: Any, path: Sequence[str]) -> Any:
    """What lies at the path, or None. A number picks from a list, and a name from each object in it."""
    for depth, step in enumerate(path):
        if isinstance(value, dict):
            if step not in value:
                return value.get(".".join(path[depth:]))  # Flattened records have the dots in their keys.
            value = value[step]
        elif not isinstance(value, list):
            return None
        elif step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
        else:
            return [_follow(item, path[depth:]) for item in value]
    return value
