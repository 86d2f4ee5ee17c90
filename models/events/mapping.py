"""From a record's bytes to its fields, wherever the producer keeps them."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import msgspec

from models.errors import InputError
from models.events.records import MAX_RECORD_BYTES

Record = TypeVar("Record", bound=msgspec.Struct)

_NOT_FINITE = re.compile(rb'": ?-?(NaN|Infinity)')


def record_reader(kind: type[Record], paths: Mapping[str, str]) -> Callable[[bytes], Record]:
    """`paths` maps our field names to the producer's dotted paths. Other fields keep their names."""
    decode = _mapped(kind, paths) if paths else msgspec.json.Decoder(kind).decode

    def read(value: bytes) -> Record:
        if len(value) > MAX_RECORD_BYTES:
            raise InputError(f"the record is too large: over {MAX_RECORD_BYTES // 1024} KiB")
        try:
            return decode(value.removeprefix(BOM_UTF8))
        except msgspec.ValidationError as error:
            is_list = value.lstrip().startswith(b"[")
            raise InputError(
                "a JSON array; send one object to a record or line" if is_list else str(error)
            ) from None
        except msgspec.DecodeError as error:
            cause = str(error).removeprefix("JSON is malformed: ")
            hint = "; JSON has no NaN or Infinity, so send null" if _NOT_FINITE.search(value) else ""
            raise InputError(f"not valid JSON: {cause}{hint}") from None
        except UnicodeError:
            raise InputError("not valid JSON: the text is not UTF-8") from None
        except RecursionError:
            raise InputError("the JSON is nested too deeply") from None

    return read


def _mapped(kind: type[Record], paths: Mapping[str, str]) -> Callable[[bytes], Record]:
    decode_object = msgspec.json.Decoder(dict[str, Any]).decode
    fields = msgspec.structs.fields(kind)
    steps = {field.name: path.split(".") for field in fields if (path := paths.get(field.name, field.name))}
    required = [field.name for field in fields if field.required]

    def decode(value: bytes) -> Record:
        theirs = decode_object(value)
        ours = {name: _follow(theirs, path) for name, path in steps.items()}
        for name in required:
            if ours.get(name) is None:
                raise InputError(f"{name}: the record has nothing at `{paths.get(name, name)}`")
        return msgspec.convert(ours, kind)

    return decode


def _follow(value: Any, path: Sequence[str]) -> Any:
    """What lies at the path, or None. A number picks from a list, and a name from each object in it."""
    if not path:
        return value
    step, rest = path[0], path[1:]
    if isinstance(value, dict):
        # Flattened records have the dots in their keys.
        return _follow(value[step], rest) if step in value else value.get(".".join(path))
    if not isinstance(value, list):
        return None
    if step.isdecimal():
        return _follow(value[int(step)], rest) if int(step) < len(value) else None
    return [_follow(item, path) for item in value]
