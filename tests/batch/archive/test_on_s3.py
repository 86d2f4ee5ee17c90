import time
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from batch.archive.archive import Archive
from batch.archive.tables import CLICKS
from models.errors import InputError
from models.events.rules import rule_of
from models.events.types import Click, Control
from models.storage import lease


def click(number, user="u1"):
    return Click(user, f"n{number}", float(number), f"c{number}")


def test_two_archivers_lose_nothing_and_a_reader_never_sees_less(s3_home, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 5)

    def write(numbers):
        archive = Archive(s3_home)
        for number in numbers:
            archive.append([click(number)], {})
            archive.maintain(keep_days=1)

    reader, seen = Archive(s3_home), set()
    with ThreadPoolExecutor(2) as pool:
        writers = [pool.submit(write, range(start, 24, 2)) for start in (0, 1)]
        while not all(writer.done() for writer in writers):
            assert seen <= (seen := set(reader.select(CLICKS, pl.col("id"))))
            time.sleep(0.05)
        for writer in writers:
            writer.result()
    assert sorted((row for _, rows in reader.stream(CLICKS) for row in rows), key=lambda row: row.at) == [
        click(number) for number in range(24)
    ]
    assert len(list((s3_home / "clicks").iterdir())) < 12 and reader.size() > 0


def test_erased_rows_leave_the_bucket(s3_home):
    Archive(s3_home).append([click(1, "gone"), click(2)], {})
    Archive(s3_home).append([rule_of(Control("erase", "gone", 5.0))], {"topic": {0: 7}})
    Archive(s3_home).maintain(keep_days=400)
    (path,) = (s3_home / "clicks").iterdir()
    assert pl.read_parquet(path.read_bytes())["user_id"].to_list() == ["u1"]
    assert Archive(s3_home).offsets() == {"topic": {0: 7}}


def test_a_damaged_object_is_named(s3_home):
    Archive(s3_home).append([click(1)], {})
    (path,) = (s3_home / "clicks").iterdir()
    path.upload(path.read_bytes()[:50])
    with pytest.raises(InputError, match=f"{path} is damaged"):
        Archive(s3_home).events(days=1)
