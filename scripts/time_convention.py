"""Relabel corpus sentences to the base model's convention, which docs/time.md describes.

Patterns propose spans, and the corpus labels decide ambiguous words. A sentence that stays
ambiguous is left unreviewed, so that only its unambiguous spans are used for training.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from annotator.domain.layers import Layer
from annotator.domain.records import SentenceExample
from annotator.domain.spans import Span
from annotator.models.features.columns import FeatureColumns
from annotator.models.features.lexicon import get_lexicon
from annotator.models.features.normalization import normalize_text
from annotator.models.spans.time_lexicon import TIME_WORDS, TimeWordKind


def _build_alternation(*kinds):
    return "|".join(sorted((w for w, kind in TIME_WORDS.items() if kind in kinds), key=len)[::-1])


N = r"(?:[0-9]+(?:\.[0-9]+)?[万千]?|[〇○零一二两三四五六七八九十百千万廿卅几数]+)"
NOUNS = _build_alternation(
    *(
        kind
        for kind in TimeWordKind
        if TimeWordKind.DAY <= kind <= TimeWordKind.REFERENCE and kind != TimeWordKind.AGE
    )
)
COUNTED = (
    rf"(?:第|好(?=几))?(?:{N}(?:、{N}(?=年代|月))?[多余来]?个?半?多?|半个?多?|多(?=[年日天]))"
    r"(?:年代|年度|年头|年|月份|月|世纪|季度|周|星期|礼拜|天|日|号|小时|分钟|秒钟?|钟头|时辰|昼夜|刻钟)"
)
CLOCK = rf"{N}(?:[点时]钟?(?:半|[一三]刻|零?{N}分?(?:{N}秒)?)?|[:：][0-5][0-9](?:[:：][0-9]+)?)"
NUMERIC = r"(?:19|20)[0-9]{2}[-/.·][01]?[0-9](?:[-/.·][0-3]?[0-9])?"
PREFIX = (
    "农历|阴历|旧历|公历|阳历|公元前?|北京时间|当地时间|大年|"
    "每个?|每隔|[上下本这]个?(?=周|星期|礼拜)"
)
ATOM = rf"(?:{PREFIX})?(?:{NUMERIC}|{CLOCK}|{COUNTED}|{NOUNS}|元年|初[一二三四五六七八九十])"
SUFFIX = (
    rf"(?<=月){N}|初期|中期|后期|末期|[初中末]叶|[上中下]+旬|初|底|末|半|多钟?|许|整|时分|时节|佳节|节"
    rf"|(?<=[0-9]分){N}秒"
)
CHAIN = rf"{ATOM}(?:(?:(?<=[年纪月代])的)?{ATOM}|{SUFFIX})*"
POSTPOSITION = (
    "左右|前后|[之以过]?后|[之以]?前|前夕|以?来|[之以]?内|期间|年间|时期|之?间|之际|为止|起|开始"
)
EXPLICIT = re.compile(
    rf"(?:截[至止]到?|一?直[到至]|自从|每[逢到]|[从自]"
    rf"|(?:大约|将近|约|近|过去|最近|未来|今后|前|头|这)的?(?={N}|半))?"
    rf"(?:{N}(?:[到至]|[-—~]+))?{CHAIN}(?:(?:起|开始)?(?:[到至]|[-—~]+){CHAIN})?(?:{POSTPOSITION})?"
)
# These are times only where the corpus labels them.
AMBIGUOUS = re.compile(
    rf"(?:约|近|前|这|第)?(?:{N}(?:[到至]|[-—~]+))?{N}(?:[号点]{N}?多?|点{N}分)(?:{POSTPOSITION})?|[一几两千万]时间?"
    rf"|{N}[:：][0-9]+|.|初.|一[日周月]|四周|过去|过年|春秋|一早|不久|阳春|[春夏秋冬晚夜晨]{{2}}|万年|周[一二三四五六]."
)
HOUR = re.compile("(?:1?[0-9]|2[0-4]|[四五六七八九]|十[一二]?)点")
PERIOD_NOUN = re.compile("期间|时期|年间|时代|前夕")
ANCHOR = re.compile("的?时候|之?时|之际|之初|[之以过]?后|[之以]?前|以来|期间|的?那一?[天年刻]|当天")
EVENT_NOUNS = re.compile(
    f"(?:{_build_alternation(TimeWordKind.AGE)})(?!时)|(?<!地)[会战赛震灾事饭婚产术课节雨雪死][前后]|(?:事发|解放|建国|临终|毕业)[前后时]"
    "|(?:早|午|晚)[饭餐][前后]|(?:年轻|少年|童年|孩提|青年|学生)(?:时[代期]|时)"
)
UNTIL = re.compile("(?:直到|直至)[^，。；：？！,、“”才]{2,20}?(?:为止|(?=才|方才|[，。；？！,]|$))")
CLAUSE_OPENERS = {
    "当", "正当", "等", "待", "于", "是", "就是", "记得", "想起", "如果", "讯", "电", "本报讯",
    "听说", "指",
}  # fmt: skip
INCLUDED_OPENERS = {"自", "自从", "每当", "等到", "从"}
BOUNDARY = re.compile("[，。；：？！,;:?!…“”()—\\s]")
MAX_CLAUSE_LENGTH = 12
# A step in a procedure (接警后, 了解情况后) orders actions but gives no time.
PROCEDURE_STEP = re.compile(
    "(?:接[到警报获]|得[知悉]|获[知悉]|闻讯|了解|发现|[赶看听]到|到达|[听看]后|经过?).*后$"
)


class TaggedWord(NamedTuple):
    start: int
    end: int
    text: str
    pos: str


@dataclass
class RelabelledSentence:
    text: str
    words: list[TaggedWord]
    gold: list[tuple[int, int]]
    is_exhaustive: bool
    """Whether the corpus labels every time word, so that an unlabelled word is a negative."""
    is_resolved: bool = True

    def __post_init__(self):
        self.spans = []

    def overlaps_gold(self, start, end):
        return any(a < end and start < b for a, b in self.gold)

    def is_unclaimed(self, start, end):
        return not any(a < end and start < b for a, b, _ in self.spans)

    def claim_span(self, start, end, label):
        self.spans = [s for s in self.spans if s[1] <= start or end <= s[0]] + [(start, end, label)]


def relabel_records(records, *, exhaustive):
    texts = [normalize_text(record["text"]) for record in records]
    analysis, names = FeatureColumns(texts), get_lexicon().pos_names
    starts, ends, rows = analysis.words
    pos_ids = get_lexicon().pos[rows]
    for record, text, offset in zip(records, texts, analysis.starts.tolist(), strict=True):
        word_slice = slice(*starts.searchsorted([offset, offset + len(text)]))
        tokens = zip(
            (starts[word_slice] - offset).tolist(),
            (ends[word_slice] - offset).tolist(),
            pos_ids[word_slice],
            strict=True,
        )
        words = [TaggedWord(a, b, text[a:b], names[pos]) for a, b, pos in tokens]
        sentence = RelabelledSentence(
            text, words, [(a, b) for a, b, _ in record["label"]], exhaustive
        )
        for step in (_label_explicit, _label_named_periods, _label_anchored, _label_until_clauses):
            step(sentence)
        spans = tuple(Span(a, b, label, Layer.TIME) for a, b, label in sorted(sentence.spans))
        yield SentenceExample(record["text"], spans, sentence.is_resolved)


def _label_explicit(sentence: RelabelledSentence):
    text = sentence.text
    boundaries = {0, *(word.end for word in sentence.words)}
    boundaries |= {edge for span in sentence.gold for edge in span}
    boundaries |= {m.end() for m in re.finditer("[0-9][年月日时分秒天](?![级龄轻代份度钟])", text)}
    boundaries -= {m.start() + 1 for m in re.finditer("(?=[0-9.][0-9])", text)}
    titles = [m.span() for m in re.finditer("《.*?》", text)]
    last_end = 0
    for start in sorted(boundaries):
        match = start >= last_end and EXPLICIT.match(text, start)
        if not match or any(a < start < b for a, b in titles):
            continue
        ends = (end for end in range(match.end(), start, -1) if end in boundaries)
        end = next((end for end in ends if EXPLICIT.fullmatch(text, start, end)), 0)
        if not end or text.startswith("周年", end - 1):
            continue
        if text[start] in "从自" and not re.search("[到至起来始]|自从", text[start:end]):
            continue
        phrase = text[start:end]
        if AMBIGUOUS.fullmatch(phrase) and not (
            HOUR.match(phrase) or sentence.overlaps_gold(start, end)
        ):
            sentence.is_resolved &= sentence.is_exhaustive or phrase not in ("过去", "不久")
        elif end - start > 1 or (start, end) in sentence.gold:
            sentence.claim_span(start, end, "EXPLICIT")
            last_end = end


def _label_named_periods(sentence: RelabelledSentence):
    """Label named periods, such as 抗战时期 and “九五”期间."""
    for previous, word in zip(sentence.words, sentence.words[1:], strict=False):
        if not PERIOD_NOUN.fullmatch(word.text) or not sentence.is_unclaimed(word.start, word.end):
            continue
        if previous.text == "”" and (
            quoted := re.search("“[^“]{1,6}”$", sentence.text[: word.start])
        ):
            sentence.claim_span(quoted.start(), word.end, "EXPLICIT")
        elif len(previous.text) > 1 and (
            previous.pos in ("j", "nz", "nr", "ns", "t") or re.search("战|革命|会$", previous.text)
        ):
            sentence.claim_span(previous.start, word.end, "EXPLICIT")


def _label_anchored(sentence: RelabelledSentence):
    """Label event-anchored times, such as 事故发生后 and 树木发芽时."""
    words, text = sentence.words, sentence.text
    edges = {word.end for word in words}
    for noun in EVENT_NOUNS.finditer(text):
        if {noun.start(), noun.end()} <= edges | {0} and sentence.is_unclaimed(*noun.span()):
            sentence.claim_span(*noun.span(), "IMPLICIT")
    for index, word in enumerate(words):
        match = ANCHOR.match(text, word.start)
        if not match or match.end() not in edges or index == 0:
            continue
        if not sentence.is_unclaimed(match.end() - 1, match.end()):
            continue
        start = _find_clause_start(sentence, words[:index], match)
        if start is None:
            labelled = [a for a, b in sentence.gold if b == match.end() and a < word.start]
            if labelled and not BOUNDARY.search(text, labelled[0], match.end()):
                start = labelled[0] + (text[labelled[0]] in "在当")
        if start is not None and (
            match.end() - start > MAX_CLAUSE_LENGTH
            or PROCEDURE_STEP.search(text, start, match.end())
        ):
            continue
        if start is None:
            sentence.is_resolved &= match[0] == "前" or bool(BOUNDARY.match(words[index - 1].text))
        else:
            sentence.claim_span(start, match.end(), "IMPLICIT")


def _find_clause_start(sentence: RelabelledSentence, words, anchor):
    """Return the start offset of the event that ends in `anchor`, or `None` if it is ambiguous."""
    clause = []
    for word in reversed(words):
        following = clause[0] if clause else None
        if BOUNDARY.match(word.text) or word.text in CLAUSE_OPENERS:
            break
        if word.text in ("在", "正在", "早在") and following:
            is_leading = word.start == 0 or BOUNDARY.match(sentence.text, word.start - 1)
            if following.pos[:1] in ("v", "r", "p") or (is_leading and following.pos != "ns"):
                break
        clause.insert(0, word)
        if word.text in INCLUDED_OPENERS and word.text != "从":
            break
    while clause and (
        (
            clause[0].pos in ("c", "d", "uj")
            and clause[0].text not in {*INCLUDED_OPENERS, "刚", "快", "不", "没"}
        )
        or not sentence.is_unclaimed(clause[0].start, clause[0].end)
    ):
        del clause[0]
    if not clause:
        return None
    length, last = anchor.end() - clause[0].start, clause[-1]
    is_closed = BOUNDARY.match(sentence.text, anchor.end()) or anchor.end() == len(sentence.text)
    is_opened = sentence.text[: clause[0].start].endswith(("在", "当"))
    verbs = [word for word in clause if word.pos[:1] == "v"]
    if not is_opened and sentence.text.startswith("的", anchor.end()):
        return None
    if anchor[0] == "前" or (anchor[0] == "后" and re.search("[在到向往从于]$", last.text)):
        return (
            clause[0].start
            if last in verbs and last.text not in "在到向往上下" and length < 10
            else None
        )
    is_temporal = "时" in anchor[0] and (is_closed or is_opened) and len(last.text) > 1
    return clause[0].start if verbs or is_temporal or last.text.endswith("岁") else None


def _label_until_clauses(sentence: RelabelledSentence):
    for match in UNTIL.finditer(sentence.text):
        if sentence.is_unclaimed(match.start(), match.start() + 3):
            if sentence.text[match.start() - 1 : match.start()] == "一":
                sentence.is_resolved = False
            else:
                sentence.claim_span(*match.span(), "IMPLICIT")
