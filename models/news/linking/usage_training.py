"""Learns from linked news which doubtful names to trust, and which nicknames the master lacks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from models.news.linking.analysis import StoryAnalysis
from models.news.linking.chinese.context import cue_after
from models.news.linking.name_index import NameIndex
from models.news.linking.usage import NameUsage, usage_key
from models.news.names import SURE, Name, clip
from models.news.text.english import LEGAL_SUFFIX
from models.news.text.lexicon import Lexicon
from models.news.text.plain import HAN, has_han

FEWEST_STORIES = 3
AGREEMENT = 0.8  # The share of a nickname's uses that must point to one company.

_WORDS = r"[A-Z][A-Za-z0-9&'-]+(?: [A-Z][A-Za-z0-9&'-]+){0,2}"
_BEFORE_A_CODE = re.compile(rf"(?:({_WORDS}?)(?:{LEGAL_SUFFIX}\.?)?|(?<![{HAN}])([{HAN}]{{2,6}})) ?\($")
_DEFINED = re.compile(rf'\((?:以下|下)?简?称[: ]?"?([{HAN}]{{2,6}})"?\)')
_OPENING = re.compile(rf"{_WORDS}(?= [a-z]+s\b)|[{HAN}]{{2,4}}")


def learn_usage(analyses: Sequence[StoryAnalysis], lexicon: Lexicon, name_index: NameIndex) -> NameUsage:
    stories = Counter(stock for analysis in analyses for stock in sorted(_sure_stocks(analysis)))
    return NameUsage(dict(stories), _shifts(analyses), _nicknames(analyses, lexicon, name_index))


def _sure_stocks(analysis: StoryAnalysis) -> set[str]:
    return {
        stock for link in analysis.links if link.is_company and link.score >= SURE for stock in link.entities
    }


def _shifts(analyses: Sequence[StoryAnalysis]) -> dict[str, float]:
    """A name gains where its uses are mostly borne out, and loses where providers leave it untagged."""
    uses: Counter[Name] = Counter()
    borne_out: Counter[Name] = Counter()
    untagged: Counter[Name] = Counter()
    for analysis in analyses:
        provided = {f"stock:{symbol}" for symbol in analysis.story.tickers}
        confirmed = provided or _sure_stocks(analysis)
        # Uses that their own sentence rules out say nothing of the rest.
        open_names = (
            c.name for c in analysis.candidates if c.is_company and c.name.prior < SURE and c.score > -2.5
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


def _nicknames(
    analyses: Sequence[StoryAnalysis], lexicon: Lexicon, name_index: NameIndex
) -> dict[str, list[str]]:
    names = (name for rivals in name_index.names.values() for name in rivals if name.form == "listed")
    first_class = {stock: name.entities[0] for name in names for stock in name.entities}
    meanings: dict[str, Counter[str]] = defaultdict(Counter)
    for analysis in analyses:
        for phrase, stock in dict.fromkeys(_introductions(analysis)):
            meanings[phrase][first_class.get(stock, stock)] += 1
    links = (link for analysis in analyses for link in analysis.links)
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


def _introductions(analysis: StoryAnalysis) -> Iterator[tuple[str, str]]:
    """Phrases that a story ties to a stock: by a code in brackets, a definition, or its only ticker."""
    text = analysis.plain.text
    linked_until = 0
    for link in analysis.links:
        if link.name.form in ("code", "ticker"):
            if named := _BEFORE_A_CODE.search(text, max(link.start - 60, linked_until), link.start):
                words = (named[1] or named[2]).removesuffix("'s").split()
                yield from ((" ".join(words[skip:]), link.entities[0]) for skip in range(len(words)))
        elif link.is_company and (defined := _DEFINED.match(text, link.end)):
            yield defined[1], link.entities[0]
        linked_until = link.end if link.is_company else linked_until
    if (
        len(analysis.story.tickers) == 1
        and not any(link.is_company for link in analysis.links)
        and (opening := _OPENING.match(text))
    ):
        ends = (
            [end for end in (2, 3, 4) if end <= opening.end() and cue_after(text, end)]
            if has_han(opening[0])
            else [opening.end()]
        )
        yield from ((text[:end].removesuffix("'s"), f"stock:{analysis.story.tickers[0]}") for end in ends[:1])
