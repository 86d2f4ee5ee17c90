"""Small general lexicons of English business news, in lower case. An underscore stands for a space."""


def words(text: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in text.split())


def any_of(text: str) -> str:
    """A pattern for any one of the entries, which are patterns themselves, up to the end of a word."""
    return rf"(?:{'|'.join(text.split()).replace('_', ' ')})\b"


LEGAL_SUFFIX = (
    r"(?:,| ,| &| and)? (?:Inc|INC|Incorporated|Corp|CORP|Corporation|Co|Cos|Ltd|LTD|Limited|[Pp]lc|PLC"
    r"|p\.l\.c|L\.?L\.?C|L\.?P|N\.?V|S\.?A|S\.p\.A|AG|SE|ASA|AB|A/S|Oyj)(?![\w'-])"
)
PARTICLES = words("& and of the for de du y")
# Words that say what a company is, not which, so that its name stands without them.
DESCRIPTORS = words("""
    & and company companies group holding holdings international worldwide enterprises bancorp bancorporation
    bancshares com
""")
# A company named after a place is never called by the place alone.
PLACES = words("""
    america american americas united_states us u.s. usa canada canadian mexico mexican brazil argentina chile
    peru colombia europe european britain british england scotland ireland france germany deutsche swiss spain
    italy norway norwegian sweden greece turkey russia israel africa asia china chinese taiwan japan korea
    india singapore australia hong_kong atlantic pacific caribbean north_american south_american latin_america
    alabama alaska arizona arkansas california carolina colorado connecticut dakota delaware florida georgia
    hawaii hawaiian idaho illinois indiana iowa kansas kentucky louisiana maine maryland massachusetts
    michigan minnesota mississippi missouri montana nebraska nevada new_england new_jersey new_mexico new_york
    ohio oklahoma oregon pennsylvania tennessee texas utah vermont virginia washington wisconsin wyoming
    atlanta austin baltimore boston brooklyn buffalo chicago cincinnati cleveland dallas denver detroit
    hollywood houston kansas_city las_vegas los_angeles manhattan miami philadelphia phoenix pittsburgh
    portland san_diego san_francisco seattle silicon_valley main_street wall_street toronto montreal london
    paris berlin tokyo beijing shanghai rio permian
""")

# Before a name.
ARTICLES = words("a an the its their his her our your my this that these those each every another any no one")
AUXILIARIES = words("to will would can could may might must should not")
INTRODUCERS = words("""
    at in on for from with by of and or but as after before amid against over into about like than versus vs
    why how what when where while if is was does did has says said say
""")
COMPANY_NOUNS = words("""
    retailer maker giant company firm chain carmaker automaker chipmaker drugmaker planemaker lender insurer
    airline carrier miner producer operator supplier manufacturer conglomerate rival peer competitor owner
    parent brokerage broker startup provider
""")
TAKE_A_COMPANY = words("""
    buy buys bought buying sell sells sold acquire acquires acquired upgrade upgrades upgraded downgrade
    downgrades downgraded sue sues sued fines fined probes boycott join joins joined leaves shorts likes
    prefers drags pressures
""")
PERSONAL_TITLES = words("""
    mr mrs ms dr sir lord chair chairman president governor senator sen rep judge minister secretary coach
    general mayor fed's ecb's ceo founder mount lake port fort st
""")
CALENDAR = words("""
    monday tuesday wednesday thursday friday saturday sunday today yesterday january february march april may
    june july august september october november december
""")
# Capitalised or not, these are no part of the name that follows.
LEAD_INS = ARTICLES | INTRODUCERS | COMPANY_NOUNS | TAKE_A_COMPANY | CALENDAR | PLACES

# After a name.
PERIODS = any_of(r"""
    q[1-4] [1-4]q h[12] fy\d* 20\d\d (?:first|second|third|fourth|1st|2nd|3rd|4th)[-_]quarter quarterly annual
    full-year half-year fiscal holiday net adjusted operating same-store comparable interim new former
""")
COMPANY_AFFAIRS = any_of(r"""
    shares stock earnings revenues? profits? eps ceo cfo coo chief_executive chairman shareholders?
    stockholders investors? dividend buybacks? ipo guidance spokes\w+ subsidiary executives? execs? layoffs
    merger takeover stake price_target pt upgraded downgraded market_(?:cap|value) co-founder founder
    bondholders insiders? analysts? strategists? economists?
""")
TRADE_AFFAIRS = any_of("""
    sales results outlook stores? employees workers staff customers shoppers subscribers users boss chief
    board unit margins? deliveries suppliers? plant factory lawsuit outage recall bid app pilots
""")
_REVISES = any_of("raises raised cuts lifts lowers lowered boosts slashes hikes trims")
COMPANY_VERBS = any_of(rf"""
    (?:beats?|misses|missed|tops|topped)_(?:\S+_){{0,3}}(?:estimates|expectations|forecasts?)
    reports posts recalls recalled acquires acquired lays_off laid_off files_for declares spins_off swings_to
    {_REVISES}_(?:\S+_){{0,3}}(?:guidance|outlook|dividend|prices|jobs)
    to_(?:acquire|buy|merge|lay_off|spin_off|recall|report)
""")
_ACTS = "|".join(
    sorted(
        words("""
            announce unveil launch plan agree sign settle name appoint hire fire buy sell invest open close
            shut halt cut raise lift lower boost hike trim win lose face sue seek add offer expand exit enter
            partner team join introduce release debut roll test build make pay get secure land reach strike
            scrap cancel suspend pause resume delay drop pull weigh explore consider eye bet aim complete file
            post report forecast beat top book take start begin stop ship deliver order issue upgrade
            downgrade initiate reiterate maintain lead tap pick oust replace reject accept abandon revamp
            restructure extend bring keep ground sweeten spend split use axe
        """)
    )
)
# What only an actor does. Past forms that are as often passive ("Target raised to $90") are left out.
ACTIONS = any_of(rf"""
    (?:{_ACTS})s to_(?:{_ACTS}) slashes misses pushes announced unveiled launched agreed signed settled
    reported posted bought invested introduced appointed hired acquired won will_\w+ is_\w+ing has_\w+ed
""")
SPEECH = any_of("says said warns warned sees expects expected tells told denies denied confirms predicts")
MOVES = any_of("""
    rises? rose falls? fell gain(?:s|ed)? jump(?:s|ed)? drop(?:s|ped)? surge[sd]? soar(?:s|ed)? plunge[sd]?
    slip(?:s|ped)? slides? slid climb(?:s|ed)? sinks? sank tumble[sd]? slump(?:s|ed)? dip(?:s|ped)? edge[sd]
    add(?:s|ed) sheds? loses lost close[sd] end(?:s|ed) open(?:s|ed) pops tanks rebound(?:s|ed)?
    rall(?:ies|ied) up down
""")
# These make the words before them the name of something that is no company.
OTHER_THINGS = any_of("""
    river rainforest forest jungle basin valley region county city state province islands? coast desert
    mountains? lake bay beach strait canal port tribes? deforestation wildfires? variant virus strain
    hurricane storm foundation university college school institute museum hospital church prize awards?
    stadium arena theat(?:er|re) street avenue square bridge festival parade season family administration
""")
# These show an ordinary word in its ordinary use.
TOPIC_NOUNS = any_of("""
    industry sector markets? rules? laws? policy regulations? prices? growers farmers producers
    exports imports harvests? crops? applications? trades? companies between among of
""")
# After a word, in capitals, these make it the name of a firm.
FIRM_WORDS = any_of("Holdings? Group Industries Capital Partners Securities Ventures Bank Energy")
BUSINESS = any_of("""
    shares stock earnings revenue profits? quarter quarterly dividend guidance ceo shareholders
    analysts? acquisition merger buyback layoffs customers subscribers shoppers stores sales
    antitrust sue[sd] lawsuit
""")
