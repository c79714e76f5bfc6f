"""The words that form time expressions, and the words adjacent to them."""

from enum import IntEnum, auto


class TimeWordKind(IntEnum):
    """The category of a time word. The order matters: features compare and store the values."""

    # Triggers
    UNIT = auto()
    DAY_OF_MONTH = auto()
    HOUR = auto()
    DURATION = auto()
    DAY = auto()
    PERIOD = auto()
    DAYPART = auto()
    WEEKDAY = auto()
    SEASON = auto()
    FESTIVAL = auto()
    ERA = auto()
    AGE = auto()
    REFERENCE = auto()
    # Connectors and modifiers
    NUMBER = auto()
    APPROXIMATION = auto()
    PHASE = auto()
    DETERMINER = auto()
    CALENDAR = auto()
    RANGE_CONNECTOR = auto()
    # Prefixes and suffixes
    PREFIX = auto()
    POINT_SUFFIX = auto()
    RELATIVE_SUFFIX = auto()
    INTERVAL_SUFFIX = auto()
    # Context words, never part of an expression
    PREPOSITION = auto()
    ADVERB = auto()


_WORDS_BY_KIND = {
    TimeWordKind.UNIT: "年 月 月份 年度 年代 世纪 季度 周 星期 礼拜 载",
    TimeWordKind.DAY_OF_MONTH: "日 号",
    TimeWordKind.HOUR: "点 点钟 分 秒 刻 点半",
    TimeWordKind.DURATION: "天 小时 分钟 秒钟 钟头 时辰 昼夜 刻钟 周年 年头",
    TimeWordKind.DAY: """
        今天 今日 昨天 昨日 明天 明日 前天 前日 后天 后日 大前天 大前日 大后天 大后日 当天 当日
        那天 那日 这天 这日 每天 每日 次天 次日 翌天 翌日 同天 同日 头天 头日 那一天 那一日
        这一天 这一日 第二天 第二日 今晚 今夜 今晨 今早 昨晚 昨夜 昨晨 昨早 明晚 明夜 明晨 明早
        前晚 前夜 前晨 前早 当晚 当夜 当晨 当早 那晚 那夜 那晨 那早 每晚 每夜 每晨 每早 天天
        有一天 同一天 前一天
    """,
    TimeWordKind.PERIOD: """
        今年 去年 明年 前年 后年 当年 那年 这年 每年 次年 翌年 同年 上年 本年 来年 那一年 这一年
        上半年 下半年 本月 本周 本星期 本世纪 本季度 上月 上周 上星期 上世纪 上季度 下月 下周
        下星期 下世纪 下季度 上个月 上个周 上个星期 上个世纪 上个季度 下个月 下个周 下个星期
        下个世纪 下个季度 这个月 这个周 这个星期 这个世纪 这个季度 每月 每周 每星期 每世纪
        每季度 每个月 每个周 每个星期 每个世纪 每个季度 当月 当周 当星期 当世纪 当季度 同月 同周
        同星期 同世纪 同季度 次月 次周 次星期 次世纪 次季度 正月 腊月 元月 冬月 年初 年底 年末
        年终 年中 年内 岁末 岁首 月初 月底 月末 年年 全年 上一年 下一年 常年
    """,
    TimeWordKind.DAYPART: """
        凌晨 黎明 拂晓 清晨 清早 一早 一大早 早晨 早上 早间 上午 中午 正午 晌午 午间 下午 午后
        傍晚 黄昏 晚上 晚间 夜晚 夜里 夜间 深夜 半夜 午夜 子夜 白天 晚 夜 晨
    """,
    TimeWordKind.WEEKDAY: """
        周一 周二 周三 周四 周五 周六 周日 周天 星期一 星期二 星期三 星期四 星期五 星期六 星期日
        星期天 礼拜一 礼拜二 礼拜三 礼拜四 礼拜五 礼拜六 礼拜日 礼拜天 周末 双休日
    """,
    TimeWordKind.SEASON: """
        春天 春季 春日 夏天 夏季 夏日 秋天 秋季 秋日 冬天 冬季 冬日 初春 初夏 初秋 初冬 今春
        今夏 今秋 今冬 去春 去夏 去秋 去冬 春 夏 秋 冬 早春 暮春 阳春 开春 仲夏 盛夏 深秋 晚秋
        金秋 隆冬 寒冬 严冬 深冬 三伏天
    """,
    TimeWordKind.FESTIVAL: """
        春节 元旦 除夕 新年 新春 过年 年关 大年夜 大年三十 年三十 元宵节 清明 清明节 端午 端午节
        七夕 中秋 中秋节 重阳节 腊八 国庆 国庆节 圣诞 圣诞节 平安夜 劳动节 儿童节 妇女节 教师节
        情人节 母亲节 父亲节 感恩节 立春 惊蛰 春分 谷雨 立夏 芒种 夏至 立秋 秋分 霜降 立冬 冬至
        春运 暑假 寒假 节假日 黄金周 斋月 假期 小年 复活节 鼠年 牛年 虎年 兔年 龙年 蛇年 马年
        羊年 猴年 鸡年 狗年 猪年
    """,
    TimeWordKind.ERA: """
        商朝 商代 秦朝 秦代 汉朝 汉代 晋朝 晋代 隋朝 隋代 唐朝 唐代 宋朝 宋代 元朝 元代 明朝
        明代 清朝 清代 唐初 唐末 宋初 宋末 元初 元末 明初 明末 清初 清末 西周 东周 战国 春秋战国
        先秦 东汉 魏晋 西晋 东晋 南北朝 六朝 盛唐 晚唐 北宋 南宋 明清 晚清 民国 古代 近代 远古
        中世纪 古时 古时候 贞观 开元 洪武 永乐 嘉靖 万历 崇祯 顺治 康熙 雍正 乾隆 嘉庆 道光 咸丰
        同治 光绪 宣统
    """,
    TimeWordKind.AGE: "小时候 儿时 幼时 童年 幼年 早年 晚年 生前",
    TimeWordKind.REFERENCE: """
        目前 现在 如今 而今 当前 当今 现今 眼下 时下 当下 至今 迄今 此时 此刻 此时此刻 这时
        这时候 那时 那时候 当时 当初 那一刻 这一刻 过去 从前 以往 往年 往日 往昔 昔日 此前 先前
        日前 最近 近日 近期 近来 近年 近年来 近些年 前些年 这些年 前不久 不久 不久前 刚才 将来
        未来 今后 日后 此后 随后 后来 平时 平日 当代 现阶段 现如今 其后 早些年 那些年 前几天
    """,
    TimeWordKind.NUMBER: """
        0 1 2 3 4 5 6 7 8 9 〇 ○ 零 一 二 两 三 四 五 六 七 八 九 十 百 千 万 廿 卅 几 半
    """,
    TimeWordKind.APPROXIMATION: "个 多 余 许 左右 前后 整 约 大约 近 将近 数",
    TimeWordKind.PHASE: "初 底 末 上旬 中旬 下旬 初期 中期 后期 末期 初叶 中叶 时分 时节",
    TimeWordKind.DETERMINER: "第 每 上 下 本 这 那",
    TimeWordKind.CALENDAR: "公元 公元前 农历 阴历 旧历 公历 阳历 大年 北京时间 当地时间",
    TimeWordKind.RANGE_CONNECTOR: "到 至 — - ~ : ：",
    TimeWordKind.PREFIX: "直到 直至 截至 截止 截止到 自从 自 从 每当 每逢 每到 等到",
    TimeWordKind.POINT_SUFFIX: "时 时候 之时 之际 之初 之日",
    TimeWordKind.RELATIVE_SUFFIX: (
        "前 后 之前 之后 以前 以后 过后 以来 来 起 内 以内 之内 为止 前夕"
    ),
    TimeWordKind.INTERVAL_SUFFIX: "期间 时期 年间 时代 之间 间 时间 季节 岁月 日子 时刻",
    TimeWordKind.PREPOSITION: "在 于 当 就在 正当 早在",
    TimeWordKind.ADVERB: "立即 马上 当即 当场 同时 曾经 已经 刚刚 一直 永远 常常 有时 突然 才",
}

TIME_WORDS = {word: kind for kind, words in _WORDS_BY_KIND.items() for word in words.split()}
