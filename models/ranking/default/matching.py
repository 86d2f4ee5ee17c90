"""The second stage of the default ranker: every signal of one user's candidates."""

import numpy as np

from models.arrays import Floats, Indices, Records, leaf
from models.ranking.default import signals
from models.ranking.readers import HOLDS, RECENT_READS
from models.ranking.window.entries import ENTITIES, SKETCH_SCALE, TAGS, TERMS
from models.ranking.window.ties import LEVELS

GAP = 3 * 3600.0
KINSHIP = (0.9, 0.5, 0.25)  # Of two stocks that share their narrowest industry, the one above, or the next.


@leaf
def match_user(
    user: Records, reads: Records, now: float, rows: Indices, entries: Records, out: Floats
) -> None:
    read, traded = np.log1p(user["reads"]), np.log1p(user["trades"])
    idle = np.log1p(max(now - user["last"], 0) / 3600) if user["last"] else 0.0
    last_read = entries[reads[0]["row"]]["published"] if len(reads) else 0.0
    for i, row in enumerate(rows):
        entry = entries[row]
        for j in range(signals.ARTICLE_SIGNALS):
            out[i, j] = entry["signals"][j]
        gap = abs(entry["published"] - last_read)
        out[i, signals.GAP_TO_LAST_READ] = gap / (gap + GAP) if last_read else 1.0
        out[i, signals.SINCE_LAST_VISIT] = 0 < user["last"] < entry["published"]
        out[i, signals.USER_READS], out[i, signals.USER_TRADES], out[i, signals.USER_IDLE] = (
            read,
            traded,
            idle,
        )


@leaf
def match_entities(marks: Records, ties: Records, rows: Indices, entries: Records, out: Floats) -> None:
    for i, row in enumerate(rows):
        entry = entries[row]
        held = traded = read = known = industry = tags = np.float32(0)
        total = np.float32(1e-9)
        for j in range(ENTITIES):
            entity, salience = entry["entities"][j], entry["salience"][j]
            if entity < 0:
                break
            own = marks[entity]
            held = max(held, salience * np.float32(own["bond"] == HOLDS))
            traded, read = traded + salience * own["traded"], read + salience * own["read"]
            known, total = known + salience * np.float32(own["bond"] > 0), total + salience
            kinship = max(own["industry"], np.float32(own["bond"] == HOLDS))
            for level in range(LEVELS):
                if ties[entity]["to"][level] >= 0:
                    kinship = max(
                        kinship, np.float32(KINSHIP[level]) * marks[ties[entity]["to"][level]]["industry"]
                    )
            industry = max(industry, salience * kinship)
        for j in range(TAGS):
            if entry["tags"][j] < 0:
                break
            tags += entry["tag_weights"][j] * marks[entry["tags"][j]]["tag"]
        out[i, signals.HELD], out[i, signals.TRADED], out[i, signals.READ_ABOUT] = held, traded, read
        out[i, signals.KNOWN_SHARE], out[i, signals.INDUSTRY], out[i, signals.TAGS] = (
            known / total,
            industry,
            tags,
        )


@leaf
def match_co_reading(ticket: int, notes: Records, rows: Indices, out: Floats) -> None:
    for i, row in enumerate(rows):
        out[i, signals.CO_READ] = np.sqrt(notes[row]["co_read"]) if notes[row]["counted_for"] == ticket else 0


@leaf
def match_vector(vector: Floats, sketches: Records, rows: Indices, out: Floats) -> None:
    for i, row in enumerate(rows):
        sketch, product = sketches[row], np.float32(0)
        for d in range(len(vector)):
            product += vector[d] * np.float32(sketch[d])
        out[i, signals.COSINE] = product / np.float32(SKETCH_SCALE)


@leaf
def match_text(reads: Records, profile: Floats, rows: Indices, entries: Records, out: Floats) -> None:
    """`profile` is scratch space, one to a term, and is left as zeros."""
    square = np.float32(1e-9)
    for read in reads[:RECENT_READS]:
        entry = entries[read["row"]]
        for j in range(TERMS):
            term, weight = entry["terms"][j], read["weight"] * entry["term_weights"][j]
            square += weight * (weight + 2 * profile[term])
            profile[term] += weight
    for i, row in enumerate(rows):
        entry, product = entries[row], np.float32(0)
        for j in range(TERMS if len(reads) else 0):
            product += entry["term_weights"][j] * profile[entry["terms"][j]]
        out[i, signals.TEXT] = product / np.sqrt(square)
    for read in reads[:RECENT_READS]:
        for term in entries[read["row"]]["terms"]:
            profile[term] = 0
