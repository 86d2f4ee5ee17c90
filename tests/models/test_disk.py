import errno
import fcntl
import os

import pytest

from models.disk import locked


def test_locks_are_granted_by_the_rules_of_nfs(tmp_path, monkeypatch):
    """NFS turns `flock` into a POSIX lock, which checks how the file was opened."""
    monkeypatch.setattr(fcntl, "flock", fcntl.lockf)
    for shared in (True, False, True):
        with locked(tmp_path / "archive", shared=shared):
            assert (tmp_path / "archive" / ".lock").exists()


def test_a_shared_lock_keeps_a_writer_out(tmp_path):
    with (
        locked(tmp_path, shared=True),
        (tmp_path / ".lock").open("a") as file,
        pytest.raises(BlockingIOError),
    ):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@pytest.mark.parametrize("has_lock_file", [True, False])
def test_a_read_only_volume_can_be_locked_for_reading_only(tmp_path, monkeypatch, has_lock_file):
    def read_only(path, flags, mode, real=os.open):
        if flags & os.O_ACCMODE != os.O_RDONLY or not path.exists():
            raise OSError(errno.EROFS, "Read-only file system")
        return real(path, flags, mode)

    if has_lock_file:
        (tmp_path / ".lock").touch()
    monkeypatch.setattr(os, "open", read_only)
    with locked(tmp_path, shared=True), pytest.raises(OSError, match="Read-only"), locked(tmp_path):
        pass
