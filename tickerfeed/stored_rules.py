"""The controls in force, for commands that read files."""

import logging
from contextlib import closing
from pathlib import Path

from batch.archive.stored import open_archive, with_stored_rules
from models.events.files import Events, read_folder
from models.events.listings import Listings
from models.events.types import Rule
from models.graph.master import Master
from tickerfeed.settings import Settings

log = logging.getLogger(__name__)


def read_under_rules(folder: Path, settings: Settings, master: Master, *, corrected: bool = True) -> Events:
    """A folder's events, with the archive's rules beside its own."""
    return with_stored_rules(
        read_folder(folder, settings.events, Listings(master.securities), corrected=corrected), settings.home
    )


def unarchived_rules(settings: Settings) -> list[Rule]:
    """Those only in Kafka, because the archiver is stopped or behind. Empty if it has never run."""
    from kafka.errors import KafkaError

    from batch.archive.reader import TopicReader

    if not ((archive := open_archive(settings.home)) and (offsets := archive.offsets())):
        return []
    try:
        with closing(TopicReader(settings.cluster, offsets, ["rules"])) as reader:
            return [rule for rule in reader.drain() if isinstance(rule, Rule)]
    except (KafkaError, ConnectionError) as error:
        log.warning("training without any controls that the archive lacks, as Kafka is away: %s", error)
        return []
