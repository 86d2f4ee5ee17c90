"""From a producer's record to our fields, wherever it keeps them."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from models.errors import InputError
from models.events.conventions import conventions_for
from models.events.debezium import CHANGE_KEYS, RowChange, row_change
from models.events.expressions import Document, field_picker, getter, is_expression, keys_read
from models.events.kinds import NEWS, EventKind
from models.events.sides import SideWords
from models.tables.numbers import number

# Starts a record that Tickerfeed itself wrote to an input topic, to which no mapping applies.
MAPPED_PREFIX = b'{"tickerfeed":1,'
_TIME_FIELDS = ("at", "published_at", "updated_at", "until")
_NEVER_INHERITED = ("id", "title", "description", "url")  # These are about the order or the page itself.
_ENVELOPE_KEYS = {"payload", "after", "before"}


def mapped_record(ours: Document) -> bytes:
    return msgspec.json.encode(
        {"tickerfeed": 1} | {name: ours[name] for name in ours if ours[name] is not None}
    )


class RecordMapper:
    """`paths` is a kind's table under [events]. A field that it leaves out keeps its own name."""

    def __init__(self, kind: EventKind, paths: Mapping[str, str], sides: SideWords) -> None:
        self._kind, self._paths = kind, paths
        names = [name for name in dict.fromkeys((*kind.fields, *paths)) if name not in ("each", "where")]
        self._pick = field_picker({name: path for name in names if (path := paths.get(name, name))})
        self._each, self._where = (
            getter(paths[key]) if paths.get(key) else None for key in ("each", "where")
        )
        self._conventions = conventions_for(kind.name, paths, sides)
        self._required = [field.name for field in msgspec.structs.fields(kind.record) if field.required]
        self._times = [name for name in _TIME_FIELDS if is_expression(paths.get(name, ""))]
        keys = {key for path in paths.values() for key in keys_read(path)}
        self._reads_envelope, self._reads_operation = bool(keys & _ENVELOPE_KEYS), "op" in keys

    def records(self, document: Any) -> list[Any]:
        """The kind's records: several from an array, and none from what is skipped."""
        if type(document) is dict and not self._each:
            ours = self.fields(document)
            return [] if ours is None else [self.record(ours)]
        return [self.record(ours) for item in self.items(document) if (ours := self.fields(item)) is not None]

    def items(self, document: Any) -> Iterator[Document]:
        """The objects in an array, or at `each`. The latter inherit what their parent says of them all."""
        if isinstance(document, list) and not document:
            raise InputError("an empty array")
        for parent in document if isinstance(document, list) else (document,):
            if not isinstance(parent, dict):
                raise InputError("not a JSON object, nor an array of them")
            children = self._each and self._each(parent)
            if not isinstance(children, list):
                yield parent
                continue
            inherited = {key: value for key, value in parent.items() if key not in _NEVER_INHERITED}
            for child in children:
                if not isinstance(child, dict):
                    raise InputError(f"each: `{self._paths['each']}` holds something that is not an object")
                yield inherited | child

    def fields(self, theirs: Document) -> Document | None:
        """Our fields, not yet checked. None if the record is skipped."""
        change = None if CHANGE_KEYS.isdisjoint(theirs) else row_change(theirs)
        if change:
            # Databases purge old rows, so a deleted trade, click or control is not taken to be undone.
            if change.row is None or (
                change.is_delete and self._kind is not NEWS and not self._reads_operation
            ):
                return None
            theirs = change.row | change.envelope if self._reads_envelope else change.row
        if self._where and self._where(theirs) in (None, False, "", [], {}):
            return None
        ours = self._pick(theirs)
        for name in self._times:
            if isinstance(parts := ours.get(name), list):
                ours[name] = (
                    None if None in parts[:1] else " ".join(str(part) for part in parts if part is not None)
                )
        for convention in self._conventions:
            if not convention(theirs, ours):
                return None
        if change and change.is_delete and self._kind is NEWS:
            ours["retracted"] = True
        if change and isinstance(ours.get("quantity"), str):
            _require_decoded(ours["quantity"])
        return None if change and self._is_counted_already(change, ours) else ours

    def _is_counted_already(self, change: RowChange, ours: Document) -> bool:
        """With no id to show that it is a repeat, each update of a trade's row would be another trade."""
        if not change.is_update or self._kind.name not in ("trades", "clicks") or ours.get("id") is not None:
            return False
        if not self._where:
            return True
        # The update may be what lets the row pass, as when an order is filled.
        row = change.before
        return row is not None and bool(self._where(row | {"after": row, "payload": {"after": row}}))

    def record(self, ours: Document) -> Any:
        try:
            return msgspec.convert(ours, self._kind.record)
        except msgspec.ValidationError as error:
            name = next((name for name in self._required if ours.get(name) is None), None)
            if name is None:
                raise InputError(str(error)) from None
            cause = f"the record has nothing at `{self._paths[name]}`" if self._paths.get(name) else "missing"
            raise InputError(f"{name}: {cause}") from None


def _require_decoded(quantity: str) -> None:
    try:
        number(quantity or "0")
    except InputError:
        raise InputError(
            "quantity: a decimal in base64 needs its schema; set decimal.handling.mode to string"
        ) from None
