"""The signals that the default ranker blends, and the weight of each before there are clicks to learn from.

The weights are log odds. They put a story on a holding first, then one on its industry, whatever their
ages within a day.
"""

PRIOR = {
    # Of the article.
    "age": -0.5,  # log(1 + hours)
    "newer_articles": -0.15,  # log(1 + how many)
    "readers_in_minutes": 0.1,  # log(1 + readers, faded), three times
    "readers_in_hour": 0.2,
    "readers_in_day": 0.05,
    "readers": 0.0,
    "since_last_read": 0.0,  # log(1 + minutes), from publication if nobody has read it
    "appeal": 0.0,  # How often headlines with its words were read
    "breadth": 0.0,  # log(1 + entities)
    # Of the article and the user.
    "held": 4.0,  # The salience of the most salient holding in it
    "traded": 1.0,  # Its stocks' share of the user's recent trades
    "read_about": 1.0,  # Its entities' share of the user's recent reading
    "known_share": 0.5,  # The share of its entities that the user has any interest in
    "industry": 5.0,  # How close it is to an industry of the user's stocks
    "tags": 2.0,  # The cosine of their entities, spread over the graph
    "cosine": 1.5,  # Of their INNR or NNR vectors
    "text": 2.0,  # The cosine of the headline and those that the user read
    "co_read": 0.4,  # The root of how often it was read beside what the user read
    "since_last_visit": 0.0,  # 1 if it came out after the user last acted
    "gap_to_last_read": 0.0,  # 0 to 1: how far apart it and their last read were published
    # Of the user. These only change how much the others count.
    "user_reads": 0.0,
    "user_trades": 0.0,
    "user_idle": 0.0,  # log(1 + hours since they last acted)
}
SIGNALS = len(PRIOR)

# Their columns, for the kernels.
(
    AGE, NEWER_ARTICLES, READERS_IN_MINUTES, READERS_IN_HOUR, READERS_IN_DAY, READERS, SINCE_LAST_READ,
    APPEAL, BREADTH,
    HELD, TRADED, READ_ABOUT, KNOWN_SHARE, INDUSTRY, TAGS, COSINE, TEXT, CO_READ, SINCE_LAST_VISIT,
    GAP_TO_LAST_READ,
    USER_READS, USER_TRADES, USER_IDLE,
) = range(SIGNALS)  # fmt: skip
ARTICLE_SIGNALS = HELD
