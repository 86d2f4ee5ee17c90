"""Learns from linked news which doubtful names to trust, and which nicknames the master lacks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from models.news.linking.catalogue import Catalogue
from models.news.linking.chinese.context import cue_after
from models.news.linking.english.words import LEGAL_SUFFIX
from models.news.linking.lexicon import Lexicon
from models.news.linking.names import SURE, Name, clip
from models.news.linking.reading import Reading
from models.news.linking.text import HAN, has_han
from models.news.linking.usage import Usage, usage_key

FEWEST_STORIES = 3
AGREEMENT = 0.8  # The share of a nickname's uses that must point to one company.

_WORDS = r"[A-Z][A-Za-z0-9&'-]+(?: [A-Z][A-Za-z0-9&'-]+){0,2}"
_BEFORE_A_CODE = re.compile(rf"(?:({_WORDS}?)(?:{LEGAL_SUFFIX}\.?)?|(?<![{HAN}])([{HAN}]{{2,6}})) ?\($")
_DEFINED = re.compile(rf'\((?:以下|下)?简?称[: ]?"?([{HAN}]{{2,6}})"?\)')
_OPENING = re.compile(rf"{_WORDS}(?= [a-z]+s\b)|[{HAN}]{{2,4}}")


def study(readings: Sequence[Reading], lexicon: Lexicon, catalogue: Catalogue) -> Usage:
    stories = Counter(stock for reading in readings for stock in sorted(_sure_stocks(reading)))
    return Usage(dict(stories), _shifts(readings), _nicknames(readings, lexicon, catalogue))


def _sure_stocks(reading: Reading) -> set[str]:
    return {
        stock for link in reading.links if link.is_company and link.score >= SURE for stock in link.entities
    }


def _shifts(readings: Sequence[Reading]) -> dict[str, float]:
    """A name gains where its uses are mostly borne out, and loses where providers leave it untagged."""
    uses: Counter[Name] = Counter()
    borne_out: Counter[Name] = Counter()
    untagged: Counter[Name] = Counter()
    for reading in readings:
        provided = {f"stock:{symbol}" for symbol in reading.story.tickers}
        confirmed = provided or _sure_stocks(reading)
        # Uses that their own sentence rules out say nothing of the rest.
        open_names = (
            c.name for c in reading.candidates if c.is_company and c.name.prior < SURE and c.score > -2.5
        )
        for name in dict.fromkeys(open_names):
            agreed = not confirmed.isdisjoint(name.entities)
            uses[name] += 1
            borne_out[name] += agreed
            untagged[name] += bool(provided) and not agreed
    shifts = {}
    for name, count in uses.items():
        if count >= FEWEST_STORIES and name.form != "code":
            # No habit of the news should outweigh a plain sign in the sentence itself.
            gain = clip(3 * (borne_out[name] / count - 0.3), 0, clip(1.5 - name.prior, 0, 1.2))
            loss = clip(10 * (untagged[name] / count - 0.7), 0, clip(name.prior + 0.5, 0, 2.5))
            if shift := round((gain - loss) * count / (count + 3), 1):
                shifts[usage_key(name)] = shift
    return shifts


def _nicknames(readings: Sequence[Reading], lexicon: Lexicon, catalogue: Catalogue) -> dict[str, list[str]]:
    names = (name for rivals in catalogue.names.values() for name in rivals if name.form == "listed")
    first_class = {stock: name.entities[0] for name in names for stock in name.entities}
    meanings: dict[str, Counter[str]] = defaultdict(Counter)
    for reading in readings:
        for phrase, stock in dict.fromkeys(_introductions(reading)):
            meanings[phrase][first_class.get(stock, stock)] += 1
    links = (link for reading in readings for link in reading.links)
    named = {link.name.entities[0] for link in links if link.name.form == "listed" and link.score >= SURE}
    nicknames = defaultdict(list)
    for phrase, stocks in meanings.items():
        stock, count = stocks.most_common(1)[0]
        first = phrase.split()[0].lower()
        ordinary = lexicon.zipf(first) > 3.5 if has_han(phrase) else lexicon.is_ordinary(first)
        symbol = stock.removeprefix("stock:")
        # Letters are handed on to new companies, so the news must show that these still mean the master's.
        plausible = symbol[0].isdigit() or (stock in named and (has_han(phrase) or phrase[0] == symbol[0]))
        if count >= max(FEWEST_STORIES, AGREEMENT * stocks.total()) and plausible and not ordinary:
            nicknames[stock].append(phrase)
    return dict(nicknames)


def _introductions(reading: Reading) -> Iterator[tuple[str, str]]:
    """Phrases that a story ties to a stock: by a code in brackets, a definition, or its only ticker."""
    text = reading.plain.text
    linked_until = 0
    for link in reading.links:
        if link.name.form in ("code", "ticker"):
            if named := _BEFORE_A_CODE.search(text, max(link.start - 60, linked_until), link.start):
                words = (named[1] or named[2]).removesuffix("'s").split()
                yield from ((" ".join(words[skip:]), link.entities[0]) for skip in range(len(words)))
        elif link.is_company and (defined := _DEFINED.match(text, link.end)):
            yield defined[1], link.entities[0]
        linked_until = link.end if link.is_company else linked_until
    if (
        len(reading.story.tickers) == 1
        and not any(link.is_company for link in reading.links)
        and (opening := _OPENING.match(text))
    ):
        ends = (
            [end for end in (2, 3, 4) if end <= opening.end() and cue_after(text, end)]
            if has_han(opening[0])
            else [opening.end()]
        )
        yield from ((text[:end].removesuffix("'s"), f"stock:{reading.story.tickers[0]}") for end in ends[:1])
