"""From a record's bytes to JSON's objects, with errors that never quote the record."""

import json
import re
from codecs import BOM_UTF8
from contextlib import suppress
from typing import Any

import msgspec

from models.errors import InputError

_NOT_FINITE = re.compile(rb'": ?-?(NaN|Infinity)')


def parse_json(value: bytes, *, repair: bool = False) -> Any:
    """With `repair`, NaN is null, and half of a surrogate pair, as a cut emoji leaves, becomes U+FFFD."""
    value = value.removeprefix(BOM_UTF8)
    try:
        return msgspec.json.decode(value)
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    except UnicodeError:
        cause = "the text is not UTF-8"
    except msgspec.DecodeError as error:
        cause = str(error).removeprefix("JSON is malformed: ")
        cause += "; JSON has no NaN or Infinity, so send null" if _NOT_FINITE.search(value) else ""
    if repair:
        with suppress(ValueError, RecursionError):
            loose = json.loads(
                value.decode(errors="surrogatepass"), strict=False, parse_constant=lambda _: None
            )
            text = json.dumps(loose, ensure_ascii=False).encode("utf-16", "surrogatepass")
            return json.loads(text.decode("utf-16", "replace"))
    raise InputError(f"not valid JSON: {cause}")
