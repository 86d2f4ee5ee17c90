import json
import os
import re

import pytest

from tests.harness import TICKERFEED, Service, http_get


@pytest.fixture
def demo(tmp_path):
    """Starts the demo among settings that would break it, were it to read them."""
    (tmp_path / "tickerfeed.toml").write_text("not toml")
    (tmp_path / "tmp").mkdir()
    theirs = {"TICKERFEED_HOME": str(tmp_path / "home"), "TICKERFEED_FEED__RANKER": "none"}
    env = os.environ | theirs | {"TMPDIR": str(tmp_path / "tmp"), "TICKERFEED_TOKEN": "sesame"}
    started = []

    def start(*options):
        started.append(Service([*TICKERFEED, "demo", *options], tmp_path, env, None))
        return started[-1]

    yield start
    for process in started:
        process.kill_with_children()
    assert not (tmp_path / "home").exists() and not list((tmp_path / "tmp").glob("tickerfeed-*"))


def assert_tells_the_whole_story(output):
    first, second = re.findall(r"Model (\S+) is (?:live|swapped in)", output)
    assert first < second
    assert re.findall(r"\(model (\S+)\)", output) == [first] * 4 + [second]
    assert re.search(r"demo-us buys .*\n.*\[Simulated\].*\n +You hold TSMC\n", output)
    assert re.search(r"demo-cn buys .*\n.*【模拟】.*\n +You hold 天齐锂业\n", output)
    first_screen = "\n".join(line for line in output.splitlines() if not line.endswith(" ..."))
    first_screen = "\n".join(first_screen.splitlines()[:24]) + "\n"
    assert re.search(
        r"No alert to demo-us\n.*investor conference\n +Its importance is 0\.[0-4]", first_screen
    )
    assert re.search(r"Alert to demo-us .*breaking.*\n.*TSMC halts.*\n +You hold TSMC\n", first_screen)
    assert re.search(r"Alert to demo-fund .*\n.*TSMC halts.*\n.*ETF; TSMC is 12% of it", first_screen)
    assert re.search(r"You hold Simulated Technology ETF; \w+ is \d+% of it", output)
    assert re.search(r"Oil jumps 12%.*\n +You hold ConocoPhillips", output)
    assert "You hold TSMC; " in output  # A reason that goes through the graph.


def test_in_one_process_and_then_serving(demo):
    process = demo("--serve")
    address = process.wait_until(lambda: re.search(r"http://(\S+)/console/", process.log), "the link")[1]
    assert_tells_the_whole_story(process.log)
    assert [http_get(address, path)[0] for path in ("/console/", "/v1/console/status")] == [200, 401]
    process.wait_until(lambda: json.loads(http_get(address, "/v1/console/status", "sesame")[1])["feeds"])
    assert process.stop() == 0


def test_on_kafka_it_ends_by_itself_and_leaves_nothing_running(demo, program):
    program("java"), program("redis-server")
    process = demo("--kafka")
    assert process.wait(900) == 0, process.log
    assert_tells_the_whole_story(process.log)
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
