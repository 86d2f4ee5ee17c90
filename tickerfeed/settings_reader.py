"""Reads the settings file and the environment. A complaint names the setting and never quotes a secret."""

import json
import logging
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_origin, get_type_hints

from pydantic import BaseModel, ValidationError

from models.errors import InputError

log = logging.getLogger(__name__)

FILE_NAME = "tickerfeed.toml"
FILE_VARIABLE = "TICKERFEED_CONFIG"
# The tests' data folder, and what Kubernetes sets for each service whose name begins with "tickerfeed".
NOT_SETTINGS = re.compile(r"TICKERFEED_DATA=|\w+_SERVICE_(HOST|PORT)|\w+_PORT(_\d+_|=(tcp|udp)://)")

Key = tuple[str, ...]  # ("feed", "size") is `size` in the table [feed], or TICKERFEED_FEED__SIZE.
Schema = TypeVar("Schema", bound=BaseModel)


def read_settings(schema: type[Schema], folder: Path, environment: Mapping[str, str]) -> Schema:
    kinds = dict(setting_kinds(schema))
    file = folder / (environment.get(FILE_VARIABLE) or FILE_NAME)
    document = _read_toml(file) if file.exists() or environment.get(FILE_VARIABLE) else {}
    _refuse_unknown_keys(document, (), kinds, file)
    overrides = dict(_read_environment(environment, kinds))
    for key, value in overrides.items():
        table = document
        for name in key[:-1]:
            table = table.setdefault(name, {})
        table[key[-1]] = value
    try:
        return schema.model_validate(document)
    except ValidationError as error:
        faults = {tuple(map(str, fault["loc"])): fault["msg"] for fault in error.errors()}
        complaints = [
            f"{_origin(key, overrides, file)}: {message.removeprefix('Value error, ')}"
            for key, message in faults.items()
        ]
        raise InputError("; ".join(complaints)) from None


def setting_kinds(schema: Any, table: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Every setting and table, with its type."""
    hints = get_type_hints(schema)
    for name in [field.name for field in fields(schema)] if is_dataclass(schema) else schema.model_fields:
        yield (*table, name), hints[name]
        if is_dataclass(hints[name]):
            yield from setting_kinds(hints[name], (*table, name))


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{file}: is not UTF-8, which TOML requires: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file}: is not valid TOML: {error}") from None


def _refuse_unknown_keys(values: dict[str, Any], table: Key, kinds: dict[Key, Any], file: Path) -> None:
    for name, value in values.items():
        key = (*table, name)
        if key not in kinds:
            raise InputError(f"{file}: {_dotted(key)!r} is not a setting{_suggestion(key, kinds, _dotted)}")
        if is_dataclass(kinds[key]):
            if not isinstance(value, dict):
                raise InputError(f"{file}: {_dotted(key)} must be a table, written [{_dotted(key)}]")
            _refuse_unknown_keys(value, key, kinds, file)
        elif isinstance(value, dict) and (*table, f"{name}_client") in kinds:
            raise InputError(f"{file}: [{name}] is not a table: did you mean [{name}_client]?")


def _read_environment(environment: Mapping[str, str], kinds: dict[Key, Any]) -> Iterator[tuple[Key, Any]]:
    keys = {_variable(key): key for key, kind in kinds.items() if not is_dataclass(kind)}
    for name, text in environment.items():
        if (
            not name.startswith("TICKERFEED_")
            or name == FILE_VARIABLE
            or NOT_SETTINGS.match(f"{name}={text}")
        ):
            continue
        if name not in keys:
            typed = tuple(name.removeprefix("TICKERFEED_").lower().split("__"))
            if (suggestion := _suggestion(typed, keys.values(), _variable)) or len(typed) > 1:
                raise InputError(f"{name} is not a setting{suggestion}")
            log.warning("%s is not a setting, and is ignored", name)  # Like none of ours: a script's own.
            continue
        if not text:  # Compose and Kubernetes pass on a variable that is not set as an empty one.
            continue
        try:
            yield (
                keys[name],
                json.loads(text) if get_origin(kinds[keys[name]]) in (tuple, list, dict) else text,
            )
        except json.JSONDecodeError:
            raise InputError(f'{name}: must be JSON, such as ["a", "b"] or {{"a": "b"}}') from None


def _suggestion(typed: Key, known: Iterable[Key], spell: Callable[[Key], str]) -> str:
    """The same name in another table; else a like name in this table; else the nearest of all."""
    by_path = {_dotted(key): key for key in known}
    name = typed[-1].lower().replace("-", "_")
    siblings = {key[-1]: key for key in by_path.values() if key[:-1] == typed[:-1]}
    guesses = [
        *([siblings[name]] if name in siblings else []),
        *(key for key in by_path.values() if key[-1] == name),
        *(siblings[close] for close in get_close_matches(name, siblings)),
        *(by_path[close] for close in get_close_matches(_dotted(typed).lower(), by_path)),
    ]
    return f": did you mean {spell(guesses[0])}?" if guesses else ""


def _origin(key: Key, overrides: Iterable[Key], file: Path) -> str:
    """Where the faulty setting, or table, was set."""
    variables = [_variable(other) for other in overrides if other[: len(key)] == key[: len(other)]]
    if variables == [_variable(key)]:
        return variables[0]
    return f"{_dotted(key)} (from {', '.join(variables)})" if variables else f"{file}: {_dotted(key)}"


def _dotted(key: Key) -> str:
    return ".".join(key)


def _variable(key: Key) -> str:
    return f"TICKERFEED_{'__'.join(key).upper()}"
