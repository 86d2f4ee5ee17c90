"""Small general lexicons of Chinese business news. The entries of `any_of` are patterns."""


def any_of(text: str) -> str:
    return f"(?:{'|'.join(text.split())})"


# Marks that the exchanges put around a short name: special treatment, share reform, class, voting rights.
MARK_BEFORE = r"(?:[SGN]?\*?ST|PT|XD|XR|DR|[SGNC])"
MARK_AFTER = r"(?:[AB]|-[UWDSBRP]{1,3}|退)"
LEGAL_SUFFIX = r"(?:\(集团\)|集团)?(?:股份有限|有限责任|有限|股份)公司"
# After a short form, these make it the name of a parent, a subsidiary or a stranger.
COMPANY_TAILS = any_of("""
    集团 控股 公司 股份 有限 投资 资本 资管 资产 实业 科技 国际 银行 证券 基金 保险 信托 期货 租赁
    金融 金控 地产 置业 能源 电子 电气 医药 药业 生物 汽车 传媒 物流 贸易 系
""")
# After a place, these can only be a company.
FIRMS = ("银行", "证券", "股份", "集团", "控股", "实业", "发展")
# A company with such a name shares it with the thing that it runs.
FACILITIES = ("港", "机场", "高铁", "高速", "铁路", "街")
ADJECTIVES = tuple("金银红黑白蓝绿青黄新老好大小")

# Before a name.
LOCATIVES = tuple("在于从至到往经")
DEGREES = tuple("最很不真更太")
JOINERS = tuple("和与及或同对向是由为将被把给以了称如据但而因让比像即跟")
TAKE_A_COMPANY = any_of("""
    增持 减持 收购 入股 参股 控股 持有 买入 卖出 加仓 减仓 重仓 举牌 调研 龙头 巨头 上市公司 股票 个股
    起诉 牵手 携手 联手 给予 维持 推荐 看好 其中 包括
""")

# After a name.
PARTICLES = "的和与及或等在是为将已也都还仍却又要会能有没不被把对向从就才曾正这那今去一二两三四五六七八九十"
WHEN = any_of(r"""
    \d{1,4}[年月日] [今昨近当][日天年] 日前 [晚早午]间 [今昨]晚 盘[中后前] 午后 [早尾开收]盘 周[一二三四五]
    同日 去年 此前 最新 再度? 再次 [均也已将又则都正] 正式 率先 双双 相继 先后 紧急 继续 一度 直线 逆[势市]
    连续 累计 集体 的 (?:前|\d-)\d{1,2}个?月份?
""")
COMPANY_AFFAIRS = any_of(r"""
    公告 披露 [发公]布[^,。;]{0,10}?(?:公告|[年季中财快]报|[年季]度报告|业绩|预告|预案)
    [年季中财]报 半年[报度] 业绩 吸收合并 借壳 风险提示 回复[^,。]{0,6}(?:问询|关注)
    [一二三四]季报 (?:前三季度|[上下]半年|第?[一二三四]季度|全年)(?:净|营|业绩|实现|亏|扣非|归母|预)
    净利 营收 营业收入 归母 扣非 预[增亏减盈] 扭亏 股价 股票 总?市值 [AH]股 [涨跌]停 封板 成交额 [停复]牌
    [\d一二两三四五六七八九十]{1,2}连板 董事 监事 行长 董秘 总裁 总经理 高管 创始人 实控人 实际控制人
    控股股东 大?股东 [全控][资股]子公司 子公司 回购 定增 增发 配股 分红 派息 [遭获被]?[增减]持 解禁 质押
    重组 并购 IPO 拟(?!人) 收到?[^,。]{0,6}[问关警][询注示]函 [遭被][^,。]{0,4}立案 在?互动平台 证券部
    获[^,。]{0,6}净[买卖] [登上]{1,2}龙虎榜 (?:信用|主体)?评级 目标价
""")
OPERATIONS = any_of("业务 主业 毛利率? 销量 销售额 产销 出货量 产能 订单 利润 亏损 盈利 控制权 商誉 负债率")
TRADE_AFFAIRS = any_of("""
    员工 客户 用户 门店 工厂 订单 合同 经销商 供应商 品牌 方面 官方 官网 总部 高层 内部 相关 有关 负责人
""")
ACTIONS = any_of("""
    宣布 发布 推出 回应 表示 称 否认 澄清 确认 透露 上调 下调 调整 提价 涨价 降价 收购 出售 入股 投资 斥资
    出资 增资 中标 签署 签约 签订 达成 合作 携手 联手 牵手 成立 设立 启动 完成 计划 预计 实现 获得? 加码
    布局 进军 起诉 召回 裁员 发行 召开 举行 旗下 官宣 开通 新增 引进 订购 申请 交付 换帅 聘任 任命 研报
    受让 转让 新签 筹划 认为 指出 遭 被罚 公布 拿下 上线 发售 投产 量产 扩产 停产 研发 终止 关停
    退出 入局 发力 押注 加入 更名 致歉 道歉 辟谣 募资 融资 剥离 分拆 竞得 刷新 夺得 斩获
    因[^,。]{1,12}[被遭]
""")
MOVES = any_of(r"""
    [大领跟收微]?[涨跌](?:[超逾近幅]|\d) [大暴领跟][涨跌] 走[强弱高低] 拉升 跳水 [高低]开 [上下][涨跌] 重挫
    反弹 创[历新年]
""")
# These end the name of an institution, which may begin with a company's.
INSTITUTIONS = any_of("""
    协会 联合会 学会 商会 联盟 委员会 基金会 大学 学院 中学 小学 管理局 博物馆 博览会 交易所
""")
# These show the words before them to be a place, a trade or an occasion.
OTHER_THINGS = any_of("""
    [省市县区]?政府 [省市县][委长民] 市区 地区 景区 街道 大街 大厦 广场 商圈 沿岸 海域 上空 两岸 警方 业界
    行业 产业 板块 概念 等?领域 市场(?!份额|占有) 指数 ETF 大会 论坛 峰会
""")
TRADES = any_of("行业 产业 板块 概念 领域 题材 赛道")
# After a word, these make it stand for many companies.
COLLECTIVES = any_of("企业 公司 厂商 行业 产业 板块 概念 市场 股")
OTHER_SUFFIXES = frozenset("省市县区镇村乡州路夜节业类间")  # The same, where they start no word.
# After a short form, these make it the name of a paper, a body or a bond.
SHORT_FORM_SUFFIXES = frozenset("报网协部债")
BUSINESS = any_of("股价 净利 营收 业绩 涨停 跌停 市值 股东 公告 个股 财报 年报 季报 板块 净[买卖][入出]")
# Weaker signs of it. A story with none of either sort is not about business.
COMMERCE = any_of(rf"""
    {COMPANY_AFFAIRS} {OPERATIONS} {TRADE_AFFAIRS} {ACTIONS} {MOVES}
    公司 集团 企业 股 [亿万]元 \d% [同环]比 [价买卖货钱] 产品 项目 销售 上市 异动 证监 [上深北]交所 监管
    外资 资金 机构 基金 调研 抛售 抢筹 人事 协议 经营
""")
