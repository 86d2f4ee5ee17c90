"""The words around a company's name that show its role. They are matched against text in lower case."""

import re

from models.news.text import chinese
from models.news.text.english import any_of

_EXPERTS = any_of("analysts? strategists? economists? researchers? (?:portfolio|fund|money)_managers?")
_RATING = any_of("""
    ratings? target pt coverage (?:over|under|equal)[-_]?weight (?:out|under)perform neutral top_pick junk
    investment[-_]grade
    an?_(?:buy|hold|sell) (?:to|at)_(?:buy|hold|sell)(?=$|[,;:]|_on)
""")
_DIVISION = r"(?:'s?)?(?: (?:securities|capital|markets|research|ratings|global|financial|group)){0,3}"
_ATTRIBUTIONS = any_of(r"""
    head_of_[a-z_-]{3,30}_at according_to told (?:data|note|survey|poll|study|research)_(?:from|by)
    (?:compiled|sponsored|presented|advised|underwritten)_by
    (?:(?:up|down)graded?|initiated|reiterated|rating|(?:a|to)_(?:buy|hold|sell|neutral))_(?:at|by|from)
""")
_RATING_VERBS = any_of("""
    maintains reiterates reaffirms affirms keeps sticks remains initiates starts resumes raises lifts boosts
    cuts lowers trims gives assigns upgrades downgrades names calls adds hikes ups slashes revises
""")
_OPINION_VERBS = any_of(r"""
    says said(?!_to\b) suggests sees expects warns thinks predicts forecasts likes rates recommends
    advis(?:es?|ing) favou?rs
    (?:is_|stays_|remains_)?(?:bullish|bearish|cautious|upbeat)_(?:on|about)
    (?:cuts|raises|lifts|lowers)_(?:\S+_){0,3}(?:odds|chances?|probability|recession|gdp)
    picks turns_(?:bull|bear|cautious|positive)\w* initiate[sd] reiterate[sd]
    (?:up|down)grade[sd]?(?!_(?:to|at|by|on|as|after)\b|,|$) reported(?=[,.]|_on|_that|_\w+day)
    (?:cuts|slashes|raises|lifts|lowers)_(?:\S+_){0,3}(?:price|forecast|outlook)s?_(?:for|on)
""")

# These make any company a source.
SOURCE_BEFORE = re.compile(
    rf"\b(?:{_ATTRIBUTIONS}|{_EXPERTS} (?:at|from|with|for)) (?:the )?$"
    r"|(?:保荐(?:机构|人)|承销商|辅导(?:机构|券商)|财务顾问|托管[人行]|来源)[为是:]?(?:[^,。;]{2,8}、){0,4}$"
)
SOURCE_AFTER = re.compile(
    rf"{_DIVISION} (?:(?:chief|senior|equity|market) ){{0,2}}"
    r"(?:strategists?|economists?|research note|data shows?|survey|poll|study)\b"
    r"|[^,。]{0,4}(?:研报|研究报告|分析师|首席[经策分]|(?:担任|为)[^,。]{0,4}(?:保荐|辅导|承销|顾问))"
)
RATES = re.compile(rf"{_DIVISION} {_RATING_VERBS} (?:.{{0,50}}? )?{_RATING}")
RATES_ANOTHER = re.compile(rf"{RATES.pattern}(?: rating)? (?:on|for) ")

# These do so for a commentator alone, since any company says and expects things.
OPINES = re.compile(
    rf"{_DIVISION} (?:{_EXPERTS}|(?:\w+ )?{_OPINION_VERBS})|:[^ ]|[^,。]{{0,14}}(?:展望|策略):"
    r"|[^,。]{0,4}(?:认为|指出|表示|称|预计|建议|看好|维持|给予|[上下]调[^,。]{0,12}(?:评级|目标价))"
)
ARRANGES = re.compile(
    r"(?:(?:,| and) [\w&.' ]{2,40}?)? (?:to (?:lead|run|manage|underwrite)|for|as \w+ (?:for|on)) "
    r"(?:\S+ ){0,4}(?:ipo|listing|offering)\b"
    r"|[^,。]{0,8}评级"
)
HIRED_BEFORE = re.compile(r"\b(?:picks|picked|hires|hired|taps|tapped|selects|chooses) [\w&.', ]*$|获$")
ON_A_RATING = re.compile(
    r"\b(?:(?:price|street-high) target|target price|(?:buy|hold|sell|credit) rating|sidelines"
    r"|(?:up|down)grade\b(?= *$|[,;:]))|评级|目标价"
)
ITS_SPOKESMAN = re.compile(r"'s? \w+(?: \w+)?$")
CITED_BEFORE = re.compile(rf"\b(?:cut|raised|lowered|lifted|started|{_RATING}.*) (?:at|by) $|据$")
CREDIT_BEFORE = re.compile(r"(?:\b(?:says|said|warns)| [-|]|:) $")  # Of a name that ends its line.
ITS_EXPERTS = re.compile(rf"{_DIVISION} (?:\w+ ){{0,2}}{_EXPERTS}")

# These show a commentator to be the news itself.
ANNOUNCES = re.compile(f"{chinese.WHEN}{{0,3}}(?:发布)?(?:公告|在互动平台)")
SPEAKS_OF_ITSELF = re.compile(
    r":(?:本?公司|拟|获|收到|[被遭]|[^。\n]{0,12}?(?:净利|营收|回购|股东|董事|子公司|总经理|聘任|立案|停牌|派[发息]))"
    r"| \w+ (?:\S+ ){0,3}(?:its?(?!'s| is\b)|own|profit|revenue|ceo|clients?|customers?|staff|employees)\b"
)
OWN_AFFAIRS = re.compile(
    r"\b"
    + any_of(r"""
        shares earnings results profits? revenue q[1-4] quarter(?:ly)? guidance dividend buybacks? ceo cfo
        deposits? loans? net_interest nii charge loss(?:es)? fees? expenses trading layoffs job_cuts hires?
        accounts? outflows breach hack\w* outage fined? probe lawsuit sued? settle\w* scandal
    """)
)

BYSTANDER_BEFORE = re.compile(
    r"(?:\b(?:(?<!s )like|unlike|former|the next|backed by) |\bex-|类似|对标|媲美)$"
)
BYSTANDER_AFTER = re.compile(
    r"-(?:backed|style|like)\b|[ -](?:killer|alum\w*|veterans?|wannabe|rival|supplier|partner|competitor)\b"
    r"(?! (?:for|with|to|on|in|up)\b)"
    r"|[^,。、:]{0,6}[分支]行|[^,。、:]{1,4}分公司|[^,。、:]{2,8}[路街道]净[买卖]"  # A branch.
)
# These need the words on both sides of the name.
BYSTANDER_BETWEEN = [
    (re.compile(before), re.compile(after))
    for before, after in (
        (r"\b(?:at|outside) (?:the )?$", r" (?:center|centre|stadium|arena|field|ballpark|theater)\b"),
        (
            r"\b(?:wins|won|at|in|leads) (?:the )?$",
            r"(?: \w+){0,2} (?:championship|classic|invitational|pro-am|marathon|bowl)\b",
        ),
        ("由$", "(?:独家)?(?:赞助|冠名|主办|承办|供应|代工)"),
        ("(?<![目此日之年月天提])前$", "(?:高管|员工|工程师|副总裁|科学家)"),
    )
]
