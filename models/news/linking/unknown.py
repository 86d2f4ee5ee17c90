"""Companies that the news names and the graph lacks, for an operator to add as aliases."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from models.events.types import News
from models.news.linking.linker import Linker
from models.news.names import key_of_name


class UnknownCompany(Struct, frozen=True):
    name: str
    stories: int  # How many stories name it.
    example: str  # The id of one of them.


def unknown_companies(linker: Linker, news: Sequence[News], limit: int = 200) -> list[UnknownCompany]:
    """The `limit` names found in the most stories. Empty where the linker has no tagger."""
    stories: Counter[str] = Counter()
    examples = {}
    for story, mentions in zip(news, linker.mentions(news), strict=True):
        found = (m.text for m in mentions if m.entity is None and m.kind == "company")
        # A name that the linker knows and turned down needs no alias.
        names = dict.fromkeys(
            name for name in map(linker.normaliser.fold, found) if not _is_listed(linker, name)
        )
        stories.update(names.keys())
        examples.update(dict.fromkeys(names, story.id))
    return [UnknownCompany(name, count, examples[name]) for name, count in stories.most_common(limit)]


def _is_listed(linker: Linker, name: str) -> bool:
    return any(known.form != "short" for known in linker.name_index.names.get(key_of_name(name), ()))
