import pytest

from models.errors import InputError
from models.events import wire
from models.events.types import Click, Trade

CLICK, TRADE = Click("ann", "n1", 5.0, "c1"), Trade("ann", "AAPL", "buy", 6.0, "t1")


@pytest.mark.parametrize("events", [[CLICK], [CLICK, TRADE], [wire.Refresh("ann")]])
def test_a_record_gives_back_its_events(events):
    [key], [value] = wire.keyed([events])
    assert (key, wire.decode_activity(value)) == (b"ann", events)


def test_the_stored_form_of_format_1():
    assert wire.decode_activity(b'[1,["click","ann","n1",5.0,"c1"]]') == [CLICK]


@pytest.mark.parametrize(
    "value", [b"[]", b"[1,1]", b'[["refresh","ann"],1]', b'[0,["refresh","ann"]]', b"{}"]
)
def test_what_another_program_wrote_is_foreign(value):
    with pytest.raises(wire.Foreign):
        wire.decode_activity(value)


def test_a_newer_format_is_not_skipped():
    with pytest.raises(InputError, match="format 3: upgrade"):
        wire.decode_activity(b'[3,["refresh","ann"]]')
