"""Each way to write a company, beside the ordinary text that looks like it."""

import pytest

ENGLISH = {
    "legal suffix": ("Ball Corp. wins a can contract", "BALL"),
    "word as the actor": ("Snap cuts a tenth of its staff", "SNAP"),
    "word with company affairs": ("Why Carnival Stock Sank Today", "CCL"),
    "word in mid-sentence": ("Advertisers are leaving Snap behind", "SNAP"),
    "word opening a sentence": ("Snap election rattles bonds", ""),
    "word in Title Case": ("Stocks Snap Losing Streak", ""),
    "word as a verb": ("Rally Set To Snap Earnings Gloom", ""),
    "word in lower case": ("The ball is with the regulator", ""),
    "phrase in lower case": ("Bonds are the best buy of the year", ""),
    "master in capitals": ("Best Buy trims its forecast", "BBY"),
    "ALL CAPS": ("MICROSOFT SEES LOW GROWTH NOW", "MSFT"),
    "no capitals at all": ("microsoft and nvidia look dear", "MSFT NVDA"),
    "first word": ("Ford recalls pickups", "F"),
    "surname": ("Harrison Ford returns", ""),
    "where something happens": ("Man arrested in Snap after a chase", ""),
    "what something is in": ("Flaw discovered in Nvidia chips", "NVDA"),
    "other bearer": ("Ford Foundation names a president", ""),
    "other thing": ("Delta variant hits travel", ""),
    "last word": ("Disney raises prices", "DIS"),
    "part of a word": ("Citi to cut jobs", "C"),
    "initials": ("P&G and BofA report", "PG BAC"),
    "initials that are the symbol": ("AMD unveils a chip", "AMD"),
    "and for ampersand": ("Procter and Gamble gains", "PG"),
    "other spacing": ("J.P. Morgan hires", "JPM"),
    "words that only spell a name": ("Firm Expands Sales Force, Service Now Free", ""),
    "curly apostrophe": ("Lowe’s slips", "LOW"),
    "no accent": ("Estee Lauder slips", "EL"),
    "peers in a list": ("GM, Ford at the motor show", "GM F"),
    "day of the week": ("Shares fell on Monday", ""),
    "benchmark": ("MSCI's world equity index fell", ""),
    "share classes": ("Alphabet beats estimates", "GOOG GOOGL"),
    "one share class": ("Alphabet (NASDAQ:GOOG) falls", "GOOG"),
    "cashtags": ("$low and $NOW, $F, but not $US", "LOW NOW F"),
    "exchange codes": ("Movers: NYSE: BA, NVDA.O, <T.N>, BRK-B", "BA NVDA T BRK.B"),
    "other exchange": ("BAE Systems (LSE:BA) wins an order", ""),
    "bare ticker": ("NVDA leads the movers", "NVDA"),
    "initials of something else": ("The Reserve Bank of Australia (RBA) holds rates", ""),
}
CHINESE = {
    "word as a company": ("指南针发布三季报", "300803.SZ"),
    "word": ("这份报告是投资者的指南针", ""),
    "place": ("台风正在太平洋上空形成", ""),
    "word with its code": ("太平洋(601099)尾盘异动", "601099.SH"),
    "word among peers": ("中信证券、太平洋等午后异动", "600030.SH 601099.SH"),
    "phrase": ("中国黄金消费量下滑", ""),
    "phrase as a company": ("中国黄金一季度净利增长", "600916.SH"),
    "institution": ("中国银行业协会发布报告", ""),
    "first half": ("格力宣布进军预制菜", "000651.SZ"),
    "parent company": ("格力集团挂牌转让地块", ""),
    "across words": ("这是一场完美的风暴", ""),
    "across a place": ("北京东方广场空置率上升", ""),
    "abbreviation": ("建行推出养老理财", "601939.SH"),
    "中 for 中国": ("中石化上调油价", "600028.SH"),
    "former name": ("青岛海尔发布新冰箱", "600690.SH"),
    "former name that is also a phrase": ("东风汽车9月销量下滑", "600006.SH"),
    "that phrase among trades": ("光伏、智慧能源、储能等板块走强", ""),
    "name handed on to another company": ("*ST天龙披露年报", "300029.SZ"),
    "short form in the name of an index": ("格力100收涨", ""),
    "legal name": ("珠海格力电器股份有限公司中标", "000651.SZ"),
    "ST mark": ("*ST康美重整获批", "600518.SH"),
    "class mark": ("京东方拟建新产线", "000725.SZ"),
    "full-width": ("京东方Ａ与ＳＨ６０００２８", "000725.SZ 600028.SH"),
    "traditional": ("比亞迪與建設銀行簽約", "002594.SZ 601939.SH"),
    "labelled code": ("股票代码：000333", "000333.SZ"),
    "codes in a row": ("关注600028.SH,000333.SZ", "600028.SH 000333.SZ"),
    "decimal": ("汇率为0.000333涨幅不大", ""),
    "number": ("共发放消费券600028张", ""),
    "code of an index": ("上证指数(000001)收涨", ""),
    "credit": ("多地发放消费券。（人民网）", ""),
}


@pytest.mark.parametrize(("title", "expected"), ENGLISH.values(), ids=ENGLISH)
def test_english(stocks, title, expected):
    assert stocks(title) == set(expected.split())


@pytest.mark.parametrize(("title", "expected"), CHINESE.values(), ids=CHINESE)
def test_chinese(stocks, title, expected):
    assert stocks(title) == set(expected.split())
