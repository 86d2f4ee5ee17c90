"""How an article's entities match the user's holdings and interests."""

import numpy as np

from models.arrays import Floats, Records, leaf
from models.ranking.affinity import affinity_table, clear_affinity, fill_affinity
from models.ranking.index.entries import ENTITIES, TAGS, link_at
from models.ranking.index.neighbours import INDUSTRY_LEVELS
from models.ranking.request import Candidates, Context
from models.ranking.users import HOLDS, UserInterests, interests_of

# The similarity of two stocks that share their narrowest industry, the one above it, or the next.
SAME_INDUSTRY = (0.9, 0.5, 0.25)
TYPICAL_IMPACT = 0.25
# Below these, news on a holding still ranks with that on its peers.
LEAST_IMPORTANCE, LEAST_EXPOSURE = 0.05, 0.002


class EntityFeatures:
    priors = (
        ("held", 4.0),  # The salience of the most salient holding in it
        ("traded", 1.0),  # Its stocks' share of the user's recent trades
        ("read_about", 1.0),  # Its entities' share of the user's recent reading
        ("known_share", 0.5),  # The share of its entities that the user has any interest in
        ("industry", 5.0),  # How close it is to an industry of the user's stocks
        ("tags", 2.0),  # The cosine of their entities, each spread to its neighbours in the graph
        ("impact", 0.7),  # For a holding in it: log(importance times exposure, over TYPICAL_IMPACT)
        ("topic", 9.0),  # How strongly a topic in it, such as the price of oil, moves the user's stocks
    )

    def compute(self, context: Context, candidates: Candidates, out: Floats) -> None:
        index = context.window.index
        tables = index.entries, index.overflow, index.neighbours, affinity_table(index)
        _match(context.users.interests, candidates, *tables, out)


@leaf
def _match(
    batch: UserInterests,
    candidates: Candidates,
    entries: Records,
    overflow: Records,
    neighbours: Records,
    affinity: Records,
    out: Floats,
) -> None:
    for user in range(len(batch.totals)):
        fill_affinity(affinity, interests_of(batch, user), neighbours)
        for i in range(candidates.starts[user], candidates.starts[user + 1]):
            entry = entries[candidates.rows[i]]
            held = exposure = topic = traded = read = known = industry = tags = np.float32(0)
            total = np.float32(1e-9)
            for j in range(entry["links"]):
                entity, salience = link_at(entry, overflow, j)
                own = affinity[entity]
                topic = max(topic, salience * own["topic"])
                if own["relation"] == HOLDS:
                    held, industry = max(held, salience), max(industry, salience)
                    if salience >= held:  # Links are in order of salience.
                        exposure = max(exposure, own["exposure"])
                if j >= ENTITIES:
                    continue
                traded, read = traded + salience * own["traded"], read + salience * own["read"]
                known, total = known + salience * np.float32(own["relation"] > 0), total + salience
                similarity = own["industry"]
                for level in range(INDUSTRY_LEVELS):
                    above = neighbours[entity]["entities"][level]
                    if above >= 0:
                        similarity = max(
                            similarity, np.float32(SAME_INDUSTRY[level]) * affinity[above]["industry"]
                        )
                industry = max(industry, salience * similarity)
            for j in range(TAGS):
                if entry["tags"][j] < 0:
                    break
                tags += entry["tag_weights"][j] * affinity[entry["tags"][j]]["tag"]
            out[0, i], out[1, i], out[2, i] = held, traded, read
            out[3, i], out[4, i], out[5, i] = known / total, industry, tags
            out[6, i], out[7, i] = 0, topic
            if held:
                impact = max(entry["importance"], LEAST_IMPORTANCE) * max(float(exposure), LEAST_EXPOSURE)
                out[6, i] = held * np.log(impact / TYPICAL_IMPACT)
        clear_affinity(affinity, interests_of(batch, user), neighbours)
