from itertools import pairwise, permutations

import pytest

from models.events.types import Article
from models.events.versions import StoryVersions, latest_versions


def version(title, at, undated=True):
    return Article("n", 1.0, title, updated_at=at, undated=undated)


@pytest.mark.parametrize(
    ("versions", "title"),
    [
        ([version("wrong", 1), version("right", 2), version("wrong", 3)], "right"),
        ([version("wrong", 1, False), version("right", 2, False), version("wrong", 3)], "right"),
        ([version("first", 1), version("second", 2), version("third", 3), version("second", 4)], "third"),
        ([version("right", 1), version("wrong", 2), version("right", 3, False)], "right"),
    ],
)
def test_a_resend_undoes_no_correction_in_any_order(versions, title):
    for order in permutations(versions):
        assert latest_versions(order)[0].title == title
        live = StoryVersions()
        given = [each for article in order for each in live.resolve([article], 1.0, 10.0)]
        assert given[-1].title == title
        assert all(later.supersedes(earlier) for earlier, later in pairwise(given))


def test_stories_that_have_left_the_window_are_forgotten():
    live = StoryVersions()
    live.resolve([version("a", 1)], 1.0, 10.0)
    assert live.is_resend(version("a", 2))
    live.resolve([], 12.0, 10.0)
    assert not live.is_resend(version("a", 2))
