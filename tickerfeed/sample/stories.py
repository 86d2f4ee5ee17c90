"""The words of invented stories. They name real companies, so each one says that it is simulated."""

from dataclasses import dataclass
from random import Random

from models.events.types import News
from models.graph.master import Security
from models.graph.names import is_chinese

SOURCE = "simulated"


@dataclass(frozen=True)
class _Language:
    mark: str
    space: str
    events: list[str]
    contexts: list[str]
    details: list[str]
    notice: str
    no_topic: str


_ENGLISH = _Language(
    mark="[Simulated] ",
    space=" ",
    events=[
        "{name} lifts its full-year forecast by {small}%",
        "{name} quarterly profit rises {large}%",
        "{name} revenue misses estimates by {small}%",
        "{name} plans a ${small} billion buyback",
        "{name} wins a ${large}0 million contract",
        "{name} shares slip {small}% in heavy trading",
        "{name} raises its dividend by {small}%",
        "{name} to invest ${small} billion in new capacity",
        "{name} sells ${large}0 million of bonds",
        "{name} margins widen for a {ordinal} quarter",
        "{name} cuts capital spending by {large}%",
        "{name} climbs to a {large}-week high",
        "{name} delays a launch by {small} weeks",
        "{name} reports a backlog up {large}%",
    ],
    contexts=[
        " as {topic} demand grows",
        " amid a price war in {topic}",
        " on a brighter outlook for {topic}",
        " while {topic} costs ease",
        " ahead of new rules for {topic}",
        " after a slow season in {topic}",
        ", beating its home market",
        " despite weaker exports",
        " before its investor day",
    ],
    details=[
        "{company} gave the figures in a filing before the open.",
        "{peer} moved {small}% in the same session.",
        "Spending across {industry} is up {large}% on the year.",
        "{name} expects the trend to last into next year.",
        "Trading volume was {large}% above its monthly average.",
        "Free cash flow at {name} grew {small}% over the period.",
    ],
    notice="This story is simulated and none of it happened.",
    no_topic="its market",
)
_CHINESE = _Language(
    mark="【模拟】",
    space="",
    events=[
        "{name}上调全年业绩指引{small}%",
        "{name}单季净利润同比增长{large}%",
        "{name}营收低于预期{small}%",
        "{name}拟回购不超过{large}亿元股份",
        "{name}签订{large}亿元重大合同",
        "{name}午后放量下跌{small}%",
        "{name}拟每10股派现{small}元",
        "{name}拟投资{large}亿元扩建产能",
        "{name}完成{large}亿元债券发行",
        "{name}毛利率连续{small}个季度回升",
        "{name}下调资本开支{large}%",
        "{name}股价创{large}周新高",
        "{name}获股东增持{small}亿元",
        "{name}在手订单增长{large}%",
    ],
    contexts=[
        "，{topic}需求持续回暖",
        "，{topic}价格竞争加剧",
        "，机构看好{topic}前景",
        "，{topic}板块成交活跃",
        "，{topic}新规即将落地",
        "，{topic}步入传统旺季",
        "，海外收入占比提升",
        "，成本压力有所缓解",
        "，业绩说明会下周召开",
    ],
    details=[
        "{company}在盘前公告中披露了上述数据。",
        "{peer}同日波动{small}%。",
        "{industry}行业投资同比增长{large}%。",
        "{name}预计这一趋势将延续至明年。",
        "当日成交量较月均值高出{large}%。",
        "报告期内{name}经营现金流增长{small}%。",
    ],
    notice="本文为模拟数据，内容纯属虚构。",
    no_topic="所在市场",
)


_MARKET_HEADLINES = (
    "Gold climbs to a record on haven buying",
    "央行宣布降息10个基点",
    "Simulated Technology ETF draws record inflows",
    "国际油价大涨12%，产油国意外减产",
    "Oil jumps 12% after a surprise cut in supply",
)


def market_stories(start: float, hours: float) -> list[News]:
    """Stories on topics and on the sample fund, which name no company, spread evenly over the hours."""
    stories = []
    for number, headline in enumerate(_MARKET_HEADLINES, start=1):
        language = _CHINESE if is_chinese(headline) else _ENGLISH
        at = round(start + hours * 3600 * number / len(_MARKET_HEADLINES))
        title, story_id = language.mark + headline, f"sim-{int(start):x}-m{number}"
        stories.append(News(story_id, at, title, language.notice, source=SOURCE, updated_at=at))
    return stories


def write_story(subject: Security, peer: Security, random: Random) -> tuple[str, str]:
    """A title and a body about the subject, in the language of its name. The peer may get a mention."""
    language = _CHINESE if is_chinese(subject.name) else _ENGLISH
    industry = subject.industry[-1] if subject.industry else language.no_topic
    words = {
        "name": subject.name,
        "company": subject.company or subject.name,
        "peer": peer.name,
        "industry": industry,
        "topic": random.choice((industry, *subject.concepts)),
        "ordinal": random.choice(("second", "third", "fourth")),
    }

    def fill(template: str) -> str:
        return template.format(**words, small=random.randint(2, 9), large=random.randint(11, 68))

    title = language.mark + fill(random.choice(language.events) + random.choice(language.contexts))
    return title, language.space.join([*map(fill, random.sample(language.details, 3)), language.notice])
