"""Joining each click to the list of stories that it was chosen from."""

from collections import defaultdict

from models.events.types import Click, Log

# An app may report a screen only as the user leaves it, and so just after their click.
LONGEST_BEFORE, LONGEST_AFTER = 1800.0, 60.0


def lists_at_clicks(log: Log) -> dict[Click, list[str]]:
    """From the top, for the clicks that have an impression. Those of one `feed_id` make one list."""
    clicks: dict[tuple[str, str], list[Click]] = defaultdict(list)
    for click in log.clicks if log.impressions else ():
        clicks[click.user_id, click.article_id].append(click)
    feeds: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    nearest: dict[Click, tuple[tuple[bool, float], dict[str, None]]] = {}
    for impression in log.impressions:
        user_id, feed_id = impression.user_id, impression.feed_id
        shown = feeds[user_id, feed_id] if feed_id else {}
        shown.update(dict.fromkeys(impression.article_ids))
        for article_id in impression.article_ids:
            for click in clicks.get((user_id, article_id), ()):
                delay = click.at - impression.at
                is_other_feed = click.feed_id and feed_id and click.feed_id != feed_id
                matches = -LONGEST_AFTER <= delay <= LONGEST_BEFORE and not is_other_feed
                # The screen that follows a click may have the story too, so one before it is preferred.
                distance = delay < 0, abs(delay)
                if matches and (click not in nearest or distance < nearest[click][0]):
                    nearest[click] = distance, shown
    return {click: list(shown) for click, (_, shown) in nearest.items()}
