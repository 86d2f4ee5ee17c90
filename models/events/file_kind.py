"""Which kind of event a file holds."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from models.errors import InputError
from models.events.columns import event_columns, is_complete, needed_columns, read_event_table
from models.events.decode import Decoder
from models.events.json_files import is_json, json_records
from models.events.kinds import EVENT_KINDS, KIND_NAMED, EventKind
from models.events.settings import EventSettings

_RECORDS_TO_TELL_KIND = 50
_WORDS_IN_NAMES = {
    "news": "news",
    "positions": "position|holding|portfolio|持仓",
    "trades": "trade|transaction|fills|成交|交割",
}


def kind_of_file(path: Path, settings: EventSettings) -> EventKind | None:
    """The file's name tells, or else what its first records or its header fit best."""
    if kind := KIND_NAMED.get(path.stem.lower()):
        return kind
    fits = _records_taken(path, settings) if is_json(path) else _header_fits(path, settings)
    best = max(EVENT_KINDS, key=lambda kind: (fits.get(kind.name, 0), is_named_for(path, kind)))
    return best if fits.get(best.name) or (is_json(path) and is_named_for(path, best)) else None


def is_named_for(path: Path, kind: EventKind) -> bool:
    words = _WORDS_IN_NAMES.get(kind.name, kind.name.removesuffix("s"))
    return bool(re.search(words, path.stem, re.IGNORECASE))


def _records_taken(path: Path, settings: EventSettings) -> dict[str, int]:
    top = [record for _, record in islice(json_records(path, repair=True), _RECORDS_TO_TELL_KIND)]
    decoder, taken = Decoder(settings), dict.fromkeys(KIND_NAMED, 0)
    for kind in EVENT_KINDS:
        decode = decoder.of(kind)
        for record in top:
            with suppress(InputError):
                taken[kind.name] += bool(decode(record, "", 0))
    return taken


def _header_fits(path: Path, settings: EventSettings) -> dict[str, int]:
    """How many of its own columns each kind finds. Trades have all that positions have, and a side."""

    def fits(cells: Sequence[str]) -> dict[str, int]:
        found = {kind.name: event_columns(kind, settings, cells) for kind in EVENT_KINDS}
        complete = [kind for kind in EVENT_KINDS if is_complete(kind, found[kind.name])]
        counts = {kind.name: len(needed_columns(kind)) for kind in complete}
        if "side" not in found["trades"] and not is_named_for(path, KIND_NAMED["trades"]):
            counts.pop("trades", None)
        if "trades" in counts and is_named_for(path, KIND_NAMED["positions"]):  # Its side is long or short.
            counts["trades"] = 1
        if not found["controls"].keys() & {"symbol", "user_id", "article_id"}:
            counts.pop("controls", None)
        return counts

    with suppress(InputError):
        return fits(read_event_table(path, lambda cells: bool(fits(cells)), settings).header.cells)
    return {}
