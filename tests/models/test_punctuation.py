import json
import random
import re
import subprocess
import sys

import pytest

from annotator.domain.layers import Layer
from annotator.domain.records import Record
from annotator.domain.spans import Span, State
from annotator.training.inference import punctuate


def punctuate_text(text):
    return next(punctuate([text])).text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("你吃饭了吗", "你吃饭了吗？"),
        ("物流很快 包装也不错 下次还会再来", "物流很快，包装也不错，下次还会再来。"),
        ("这个手机很好用,屏幕清晰,你们觉得呢?", "这个手机很好用，屏幕清晰，你们觉得呢？"),
        ("等了很久...终于到了!", "等了很久……终于到了！"),
        ("我，们今天去学校，，然后回家。，", "我们今天去学校，然后回家。"),
        ("，这是一个句子。", "这是一个句子。"),
        ("产地主要是日本，韩国和中国。", "产地主要是日本、韩国和中国。"),
        ("虽然今天下雨了但是我们还是去了学校", "虽然今天下雨了，但是我们还是去了学校。"),
        ("雖然今天下雨了但是我們還是去了學校", "雖然今天下雨了，但是我們還是去了學校。"),
    ],
)
def test_base_model_inserts_converts_and_removes_marks(text, expected):
    assert punctuate_text(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "圆周率约等于3.14，会议在12:30开始，共有1,000人参加。",
        "会议时间是１２：３０，比分３：２。",
        "详情请看 https://example.com/a?b=1,2 或者 www.example.cn/中文?词=北京，谢谢。",
        "Hello, world. This is an English sentence, isn't it?",
        "“Well,” he said. “Why not?”",
        "他说：I love this phone, really! 然后就走了。",
        "太好了！！！真的吗？！我很喜欢:) 哈哈(^.^)好吧。。。",
        "我买了 iPhone 15 手机，用了 3 天，很满意。",
        "约翰.史密斯打开了报告.docx，看了很久。",
        "他说：“好。”",
        "他读过《虽然下雨了但是我们还是去了》。",
        "床前明月光，\n疑是地上霜。",
        "第一章 总则",
        "年度工作报告",
        "好评😀 下次再来😀",
        *("", "   ", "。", "\x01", "\n\r\n"),
    ],
)
def test_correct_or_non_chinese_punctuation_is_unchanged(text):
    assert punctuate_text(text) == text


def test_unpunctuated_range_is_restored_inside_punctuated_line():
    punctuated = "昨天，我们开了会，讨论了三个问题。大家都很满意。"
    run_on = "虽然今天下雨了但是我们还是去了学校因为老师说今天要考试所以大家都来得很早" * 2
    text = punctuate_text(f"{punctuated}{run_on}。")
    assert text.startswith(punctuated)
    assert text.count("下雨了，但是") == 2


def test_long_text_has_no_chunk_boundary_artifacts():
    text = punctuate_text("虽然今天下雨了但是我们还是去了学校" * 40)
    assert text.count("下雨了，但是") == 40
    assert not re.search("[，。]{2}", text)


def test_only_punctuation_and_spaces_change():
    pieces = [
        *"，。、？！：…；,.?!:; 　\t\r\n“”（）《》~😀𠮷\u200d\u0301\x01",
        "我们",
        "但是",
        "好",
        "a",
        "3",
    ]
    rng = random.Random(0)
    texts = ["".join(rng.choices(pieces, k=rng.randrange(30))) for _ in range(1500)]
    marks = re.compile("[，。、？！：…；,.?!:; 　]")
    for text, record in zip(texts, punctuate(texts), strict=True):
        assert marks.sub("", record.text) == marks.sub("", text)


def test_record_spans_rejections_and_reviews_are_respected():
    text = "虽然今天下雨了但是我们还是去了学校"
    with_spans = Record(text, (Span(4, 9, "WORK"), Span(15, 17, "LOC")))
    with_rejection = Record(text, (Span(7, 7, "，", Layer.PUNCTUATION, State.REJECTED),))
    reviewed = Record(text, reviewed={Layer.PUNCTUATION: ((0, len(text)),)})
    with_spans, with_rejection, reviewed = punctuate([with_spans, with_rejection, reviewed])
    assert [with_spans.text[span.start : span.end] for span in with_spans.spans] == [
        "下雨了但是",
        "学校",
    ]
    assert (with_spans.text, with_rejection.text, reviewed.text) == (f"{text}。", f"{text}。", text)


def run_punctuate_command(path):
    arguments = [sys.executable, "-m", "annotator", "punctuate", path]
    return subprocess.run(arguments, capture_output=True, check=True).stdout.decode()


def test_command_keeps_blank_lines_and_line_endings(tmp_path):
    path = tmp_path / "评论.txt"
    path.write_bytes("你吃饭了吗\r\n\r\n  \n这个手机很好用,屏幕清晰.".encode("gb18030"))
    assert run_punctuate_command(path) == "你吃饭了吗？\r\n\r\n  \n这个手机很好用，屏幕清晰。"


def test_command_remaps_record_spans(tmp_path):
    path = tmp_path / "records.jsonl"
    record = {"text": "虽然今天下雨了但是我们还是去了学校", "label": [[15, 17, "LOC"]], "id": 7}
    path.write_text(json.dumps(record), encoding="utf-8")
    output = json.loads(run_punctuate_command(path))
    assert (output["text"][16:], output["label"], output["id"]) == ("学校。", [[16, 18, "LOC"]], 7)
