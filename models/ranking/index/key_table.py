"""A hash table from keys to rows that kernels can read: a plain array with open addressing."""

import numpy as np

from models.arrays import Indices, Keys, Records, leaf

SLOT = np.dtype([("key", "i8"), ("row", "i8")])


def key_table(keys: Keys, capacity: int) -> Records:
    """A table with room for `capacity` keys, in which `keys[i]` has row i."""
    table = np.empty(1 << (2 * capacity).bit_length(), SLOT)
    table["key"] = table["row"] = -1
    put(table, keys, np.arange(len(keys), dtype=np.int32))
    return table


@leaf
def put(table: Records, keys: Keys, rows: Indices) -> None:
    for i in range(len(keys)):
        slot = table[_slot(table, keys[i])]
        slot["key"], slot["row"] = keys[i], rows[i]


@leaf
def row_of(table: Records, key: int) -> int:
    """-1 if the key is not there."""
    row: int = table[_slot(table, key)]["row"]
    return row


@leaf
def row_of_short_key(table: Records, short_key: int) -> int:
    """The same, given only the low 32 bits of the key."""
    slot = short_key & (len(table) - 1)
    while table[slot]["key"] & 0xFFFFFFFF != short_key and table[slot]["key"] != -1:
        slot = (slot + 1) & (len(table) - 1)
    row: int = table[slot]["row"]
    return row


@leaf
def _slot(table: Records, key: int) -> int:
    mask = len(table) - 1
    slot = key & mask
    while table[slot]["key"] != key and table[slot]["key"] != -1:
        slot = (slot + 1) & mask
    return slot
