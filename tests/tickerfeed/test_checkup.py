import threading

from models.registry.registry import Registry
from tickerfeed import checkup
from tickerfeed.settings import Settings


def test_doctor_names_a_stalled_home_and_does_not_wait_for_it(tmp_path, monkeypatch):
    mended = threading.Event()
    monkeypatch.setattr(Registry, "live_version", lambda _: mended.wait())
    monkeypatch.setattr(checkup, "HOME_SECONDS", 0.05)
    (finding,) = checkup.check_everything(Settings(home=tmp_path))
    mended.set()
    assert finding.verdict == "FAILED" and f"{tmp_path} has not answered" in finding.text
