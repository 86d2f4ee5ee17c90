"""The English phrases of financial news, by the concept that each expresses.

The longest phrase wins, and one may express several concepts. `+` stands for a word's regular endings,
`a/b` for either word, `#` for a number and `@` for a listed company.
"""

PHRASES = {
    # Results and forecasts
    "profit": "profit+, earnings, eps, net/operating income, bottom line, ffo, ebit, ebitda,"
    " net/operating profit, top and bottom line/lines, income",
    "loss": "loss+, net loss, in/into the red",
    "revenue": "revenue+, sales, turnover, top line, deliveries, bookings, billings, subscribers, topline",
    "results": "results, financial results, trading update/statement, earnings release/summary",
    "q1": "q1, 1q, fq1, first/1st quarter",
    "q2": "q2, 2q, fq2, second/2nd quarter",
    "q3": "q3, 3q, fq3, third/3rd quarter",
    "q4": "q4, 4q, fq4, fourth/4th quarter",
    "quarter": "quarter, quarterly, h1, h2, half year, first/second half, interim",
    "year": "annual, full year, fiscal, fiscal year, fy, yearly",
    "report": "report+, post+, deliver+",
    "issue": "issue+, initiate+, gives, provide+, sees, expects, sets",
    "beat": "beat+, tops, topped, topping, exceed+, surpass+, crush+, smash+,"
    " ahead of estimates/expectations, better/stronger/higher than, blowout, above,"
    " top estimates/expectations/forecasts, top wall street estimates/expectations/forecasts",
    "miss": "miss, misses, missed, fall+/fell short, short of, lag+, trail+, disappoint+, below,"
    " worse/weaker/lower than, shortfall, underwhelm+",
    "estimate": "estimate+, expectation+, consensus, expected, analyst+ estimate+/expectation+/forecast+,"
    " street view, top estimates/expectations/forecasts, ahead of estimates/expectations,"
    " wall street+ estimate+/expectation+/forecast+, wall street's estimate+/expectation+/forecast+, views,"
    " feared, in line, inline",
    "guidance": "guidance, outlook+, forecast+, guide+, view, projection+, financial target+",
    "warning": "warn+, profit/sales/revenue warning",
    "writedown": "writedown+, write down/downs/off, writes down/off, impairment+",
    # Directions
    "raise": "raise+, lift+, boost+, hike+, ups, increase+, upbeat, rosy, doubles, doubled",
    "cut": "cut+, lower+, slash+, trim+, reduce+, halve+, weak, downbeat, gloomy, soft, bleak, tepid, dismal",
    "keep": "maintain+, reiterate+, reaffirm+, affirm+, keep+, kept, stick+ to/with, remain+, retain+, backs",
    "rise": "rise+, rose, gain+, climb+, up, higher, grow+, grew, rebound+",
    "fall": "fall+, fell, drop+, down, decline+, slip+, dip+, slide+, slid, decrease+, shrink+, pull+ back",
    "surge": "surge+, soar+, jump+, rally+, spike+, rocket+, skyrocket+, leap+, pop+",
    "plunge": "plunge+, plummet+, tumble+, sink+, sank, slump+, crash+, tank+, crater+, dive+, nosedive+,"
    " selloff, sell off",
    "shares": "share+, stock, stock/share price",
    "today": "today, premarket, pre market, after hours, extended trading, monday, tuesday, wednesday,"
    " thursday, friday",
    "month": "in/by/from/until/for/of may",
    "long_period": "ytd, year to date, this/last/past year/month, in a year/month, since, so far,"
    " in # days/weeks/months/years",
    # Outcomes
    "not": "no, not, never, won't, doesn't, didn't, isn't, hasn't, can't, cannot, without, unable,"
    " fail+/refuse+/decline+ to, nor, neither, unlikely, wasn't, aren't, don't, yet to, avert+, avoid+,"
    " does/do/did/will not",
    "deny": "deny+, refute+, dispute+",
    "confirm": "confirm+",
    "approve": "approve+, approval+, clears, cleared, clearance, authorize+, authorise+, authorization, nod,"
    " green light, greenlight+, oks, backs approval, gives/gets ok",
    "reject": "reject+, rejection, block+, rebuff+, spurn+, refuse+, veto+, turn+ down, vote+ against,"
    " complete response letter, revoke+",
    "pass": "pass+, succeed+, success, successful, meet+/met primary/main, positive",
    "fail": "fail+, failure+, flop+, miss+ primary/main, negative, setback",
    "win": "win+, won, secure+, awarded, lands, bags, clinch+, prevail+",
    "lose": "lose+, lost",
    "halt": "halt+, suspend+, suspension, pause+, freeze+, froze, grounds, grounding, shut+, shutdown,"
    " stops, stopped, to stop, idles, idled",
    "resume": "resume+, resumption, restart+, reopen+, reinstate+, restore+, resolved, emerge+ from,"
    " back online",
    "cancel": "cancel+, terminate+, termination, scrap+, abandon+, call+ off, walk+ away, withdraw+,"
    " withdrew, withdrawn, pull+, discontinue+, eliminate+, collapse+, fall+/fell through/apart, ends,"
    " ended, axe+, shelve+, ditch+, scuttle+, back+/bow+ out, give+/gave up, rescind+, overturn+, reverse+,"
    " no longer, dismiss+, toss+, throw+/threw/thrown out, removed/dropped from s&p/nasdaq/dow/ftse,"
    " leave+ s&p/nasdaq/dow/ftse, leave+ the s&p/nasdaq/dow/ftse, lift+/ease+ ban/sanctions, acquitted,"
    " released after/from, released on bail, freed",
    "delay": "delay+, postpone+, push+ back, defer+",
    "expand": "expand+, widen+, extend+, escalate+, another, again",
    "complete": "complete+, completion, finalize+, finalise+, closes, closing of, continue+, starts paying",
    "agree": "agree+, agreement+, sign+, ink+, pact, strike+ deal, strike+ a",
    "talks": "talks, explore+, weigh+, mull+, consider+, nears, nearing, approach+, rumor+, rumour+",
    # Deals and capital
    "acquire": "acquire+, acquisition+, to buy/purchase, buys, will buy, snap+ up, purchase of",
    "takeover": "takeover+, take+ over, buyout+, merge+, merger+, tender offer, take+/taken private",
    "change_of_control": "go+ private, take+ @ private, be taken private/over, be acquired/bought/sold,"
    " acquired/bought by, hostile/unsolicited bid/offer/takeover, bid+/offer+ for @, sell+ itself,"
    " strategic alternatives, to buy/purchase @, buys @, acquire+ @, acquisition/takeover/buyout of @,"
    " take+ over @, merge+ with, to merge, takeover/buyout bid/offer/approach/proposal/interest/talks,"
    " merger talks, explore+/weigh+/consider+ sale, explore+/weigh+/consider+ a sale, up for sale",
    "bid": "bid+, proposal+, offer, offers, offered",
    "deal": "deal+, transaction",
    "divest": "divest+, divestiture, to sell, sells, sale of, offload+",
    "spinoff": "spinoff+, spin+ off/out, break+ up, breakup, split+ into, demerger",
    "stake": "stake+",
    "division": "business, division, assets, operations, brands",
    "activist": "activist+, proxy fight/battle/contest",
    "offering": "public/stock/share/equity/secondary/direct offering, offering of common,"
    " rights issue/offering, private placement, share/stock sale, capital raise/increase, convertible,"
    " convertibles, to sell # million/billion of/in shares/stock",
    "debt": "notes, bond+, debt, credit facility, loan+, debenture+",
    "ipo": "ipo, initial public offering",
    "buyback": "buyback+, repurchase+, buy+ back, to buy back",
    "dividend": "dividend+, payout+",
    "special": "special, first ever",
    "split": "stock/share/reverse split",
    "index": "join+/enter+/leave+ s&p/nasdaq/dow/ftse, join+/enter+/leave+ the s&p/nasdaq/dow/ftse,"
    " added/removed/dropped to/from s&p/nasdaq/dow/ftse, index inclusion",
    "contract": "contract+, order+",
    "billion": "billion+, bln, bn, # b, trillion",
    "commodity": "oil, crude, brent, wti, natural gas, gold, silver, copper, iron ore, lithium, coal, wheat,"
    " bitcoin, oil/crude/gas/gold/copper price+/futures",
    "central_bank": "fed, federal reserve, ecb, boe, boj, pboc, central bank, bank of england/japan/canada",
    "rates": "rates, interest/benchmark/policy/key rate+",
    "million": "million+, mln, mn, # m",
    "thousand": "thousand+",
    # Distress, law and regulators
    "bankrupt": "bankrupt, bankruptcy, chapter #, insolvent, insolvency, receivership, liquidation,"
    " going concern, default+ on, in default, debt default, creditor protection, bailout, bank run,"
    " into administration, seized by, miss+ interest/bond/debt/coupon payment+, file+ for bankruptcy,"
    " seek+ bankruptcy, bankruptcy protection, seek+ bankruptcy protection, file+ for chapter #,"
    " seek+ chapter #, seek+ chapter # protection, chapter # protection, file+ for chapter # protection",
    "delist": "delist+",
    "trading": "trading",
    "fraud": "fraud, fraudulent, bribery, embezzlement, money laundering, misconduct, scandal",
    "accounting": "restate+, restatement+, accounting probe/investigation/irregularities/errors/practices,"
    " material weakness, auditor resign+/quit+",
    "short_seller": "short seller/report",
    "arrest": "arrest+, indict+, indictment, detained, raid+, plead+ guilty, criminal, convicted,"
    " charged with, charges against, charge+ @",
    "regulator": "regulator+, regulatory, watchdog, sec, ftc, doj, justice department, faa, fcc, cfpb, epa,"
    " nhtsa, cma, fca, eu, european commission, antitrust, prosecutor+, attorney general",
    "drug_regulator": "fda, ema, chmp, mhra, nmpa, food and drug administration",
    "probe": "probe+, investigate+, investigation+, inquiry, subpoena+, wells notice, warning letter,"
    " open+/launch+/face+/under probe/investigation/inquiry",
    "fine": "fined, fines, a fine, billion/million fine, penalty+, bln/mln fine, fine over/for",
    "pay": "to pay, pays",
    "ban": "ban+, sanction+, blacklist+, export curb+/control+/restriction+, lift+/ease+ ban/sanctions,"
    " bars, barred, prohibit+, entity list",
    "lawsuit": "lawsuit+, sue+, suit, suits, litigation, class action",
    "court": "court, judge, jury, verdict, ruling, damages, injunction, liable",
    "settle": "settle+, settlement+",
    "recall": "recall+",
    "off_market": "from/off shelves/market/sale, from/off the shelves/market, from/off store shelves",
    "harm": "death+, dead, die+, kill+, fatal, injury+, injured, contaminated, contamination, safety,"
    " cancer risk, side effects, toxic, life threatening",
    "accident": "explosion+, blast, fire at, blaze, derail+, derailment, spill+, outage+, plane/jet crash+,"
    " helicopter/train/flight crash+, # crashes/crashed,"
    " accident, cyberattack+, cyber attack+, ransomware, data/security breach, hacked, hack, hackers",
    "strike": "strike, strikes, walkout+, walk+ out/off",
    "trial": "trial+, study, phase #/ii/iii, late stage, endpoint, clinical hold, topline data/results",
    "drug": "drug+, vaccine+, therapy, treatment, pill+, medicine+, medication+, injection+, tablets,"
    " capsules, eye drops, insulin, antibiotic+, heart/medical device+",
    "stress_test": "stress test+",
    # People
    "ceo": "ceo, chief executive, chief executive officer, boss, ceo out, new ceo, as ceo,"
    " as chief executive",
    "cfo": "cfo, chief financial officer, finance chief/director, cfo out, new cfo, as cfo",
    "chair": "chair, chairman, chairwoman, founder",
    "oust": "oust+, ouster",
    "officer": "coo, cto, president, director+, officer, executive+, exec+, vp, svp, evp, board",
    "leave": "resign+, resignation, step+ down/aside, quit+, oust+, fired, fires, sack+, depart+, departure,"
    " exit+, to leave, leaves, leaving, dies, died, replace+, on leave, ceo/cfo out",
    "retire": "retire+, retirement, succession",
    "appoint": "appoint+, appointment, name+, hire+, taps, promote+, elect+, new ceo/cfo",
    "layoff": "layoff+, lay+/laid off, job cuts, redundancies",
    "restructure": "restructure+, reorganize+, reorganization, overhaul+",
    "jobs": "jobs, workforce, staff, employees, workers, positions, roles, headcount",
    # Commentary
    "upgrade": "upgrade+",
    "downgrade": "downgrade+",
    "junk": "junk",
    "rating": "rating+, rated, price target+, target price, pt, overweight, underweight, outperform,"
    " underperform, neutral, a buy/hold/sell, buy/hold/sell recommendation, coverage, top pick+,"
    " strong buy/sell, cautious hold, to buy/hold/sell at",
    "analyst": "analyst+, strategist+, bullish, bearish, bull+, bears, wall street's, investors say",
    "preview": "preview+, ahead of, what to expect/watch, expects from, expected to report/post, upcoming,"
    " on deck, on tap, next/this week, week ahead, to report/release/post, before earnings, look ahead,"
    " street expects, analysts expect, set/poised/likely to beat/report, gear+ up, earnings outlook for,"
    " heading into, earnings date/calendar, what's in store, what's expected, await+, brace+, in focus,"
    " is expecting, expecting, looms, earnings ahead, eyes on, due to report,"
    " set to announce/unveil/roll/release, head+ into",
    "schedule": "conference, webcast, to present/participate/host/announce/speak/hold, date+, schedule+,"
    " investor day, annual meeting, fireside chat, earnings call, transcript, presentation, slides, invite+,"
    " general meeting",
    "advice": "stocks to, stock+ to buy/sell/watch/own/avoid, should you, time to buy/sell, reasons, picks,"
    " undervalued, overvalued, buy now, buy the dip, millionaire+, opinion, analysis, column, commentary,"
    " prediction+, if you, you, your, i, worth buying, opportunity, takeaways, insights,"
    " buy/sell @ stock/shares, to buy/sell @ stock/shares, don't buy, # top/other analyst+, # analysts,"
    " # stocks, lessons, bull/bear case, # things, buy or sell, strategies, stock picker+, review,"
    " # companies, the # best/top/most, time for",
    "explainer": "why, how, here's, what, what's",
    "question": "?",
    "hedge": "could, might, may, would, if, potential, possible, likely,"
    " to rally/surge/soar/jump/plunge/tumble/rise/fall/gain, can, should, will it",
    "roundup": "stocks, movers, gainers, losers, wall street, wall st, futures, roundup, recap, wrap,"
    " and more, newsletter, briefing, weekly, sector, markets, etf+, trending, and other, other big,"
    " nasdaq rises/falls/gains/jumps/dips, dow rises/falls/gains/jumps/dips/edges/surges/tumbles/drops,"
    " dow jones",
    "options": "options, whale+, short interest, technical analysis, moving average, short sellers",
    "insider": "insider+, 13f, shares sold/bought/purchased/acquired by, position+/holdings in,"
    " buys/sells @ shares/stock",
    "solicitation": "law firm, law offices, llp, shareholder/investor alert/notice/reminder, lead plaintiff,"
    " on behalf of, remind+/encourage+ investors/shareholders, deadline alert/reminder, counsel,"
    " investors with losses, investors who, law group, class action deadline/alert/notice,"
    " investigation alert, attorneys, shareholder rights, announces investigation, investigates claims,"
    " investors of, fraud notice",
    "publicity": "sponsor+, sponsorship, donate+, donation+, award, awards, celebrate+, honor+, honour+,"
    " recognized, recognised, anniversary, scholarship+, charity, volunteer+, sustainability, survey,"
    " giveaway, best places, festival, foundation",
    "launch": "launch+, unveil+, introduce+, debut+, roll+ out, release+",
    "partner": "partner+, partnership+, collaborate+, collaboration, team+ up, joint venture, alliance",
    "vehicle": "vehicle+, car, cars, autos, evs, suvs, trucks, pickups, vans, sedans",
    "output": "production, output",
    "plant": "plant, plants, factory+, facility+",
    "filler": "a, an, the, of, to, in, on, at, by, for, from, with, and, or, its, it, their, his, is, are,"
    " be, been, has, have, will, was, over, about, around, nearly, some, more than, up to, that, into, new,"
    " inc, corp, corporation, co, ltd, plc, company, says, said, announce+, announcement, plan+, set to,"
    " news pending, gets, receive+, sources, u s, us, worth, valued, program, programme, due to, following",
    "minor": "unit, subsidiary, generic, tentative, hundreds, # k, portfolio company, speculation,"
    " biosimilar, priority review, seeks/seeking approval, seeks/seeking fda/expanded, mini tender,"
    " deadline, remarketing, ex",
}
