"""The stories that a user was lately shown, packed so that a screenful takes two facts."""

import struct

import numpy as np

from models.arrays import Records
from models.events.keys import key_of
from models.events.types import Impression
from models.users.facts import PACKED, SHOWN, packed_facts

MAX_SHOWN_FACTS = 128  # The latest 64 screens of ten stories.
SHORT_KEY_MASK = 0xFFFFFFFF
# The payload is the low 32 bits of each article's key, and then zeros.
SHOWN_FACT = np.dtype(
    {
        "names": ["short_keys", "kind"],
        "formats": [("<u4", PACKED["payload"].itemsize // 4), "u1"],
        "offsets": [16, PACKED.itemsize - 1],
    }
)


def impression_facts(impression: Impression, identity: int) -> bytes:
    keys = [key_of(article_id) & SHORT_KEY_MASK for article_id in dict.fromkeys(impression.article_ids)]
    return packed_facts(struct.pack(f"<{len(keys)}I", *keys), b"\0", impression.at, SHOWN, identity)


def newest_impressions(facts: Records) -> Records:
    """`facts` are in time order."""
    return facts[-MAX_SHOWN_FACTS:]
