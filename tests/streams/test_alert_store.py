"""What Redis remembers of alerts."""

from streams.state.alerts import AlertStore, Verdict


def test_alerts_are_once_a_story_and_capped_by_day(connect, redis, run):
    store = AlertStore(connect())

    def claim(story, article, day=1):
        return run(store.claim(["u"], story, article, day, cap=2))[0]

    assert [claim(1, "a"), claim(1, "a-copy"), claim(2, "b")] == [
        Verdict.SEND,
        Verdict.TOLD_ALREADY,
        Verdict.SEND,
    ]
    assert claim(3, "c") == Verdict.OVER_CAP
    assert claim(1, "a") == Verdict.SEND  # By a worker that takes over from one that died before sending.
    run(store.confirm(["u", "erased meanwhile"], "a"))
    assert [claim(1, "a"), claim(9, "a"), claim(2, "b")] == [*[Verdict.TOLD_ALREADY] * 2, Verdict.SEND]
    assert [redis.ttl(key) > 0 for key in redis.ours()] == [True]
    assert [claim(3, "c", day=2), claim(1, "a-copy", day=2)] == [Verdict.SEND, Verdict.TOLD_ALREADY]
    for day in range(3, 100):
        claim(day + 10, str(day), day)
    assert redis.strlen(*redis.ours()) <= 100
