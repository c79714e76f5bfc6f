"""Decoding: detection, an explicit encoding, byte-order marks, line ends and names in zips."""

import zipfile

import pytest

from annotator import formats, importing
from annotator.errors import UserError
from annotator.formats import knowledge_base
from annotator.formats.io import text_files
from annotator.formats.knowledge_base.mentions import read_mentions
from annotator.formats.wordlist import read_words

EURO_TEXT = "王建國昨天到臺北參加會議，門票是二十€，他說價錢還算合理。"


@pytest.mark.parametrize("repeat_count", [1, 200])
def test_uncertain_encoding_is_refused_until_given(project_builder, repeat_count):
    text = EURO_TEXT * repeat_count
    path = project_builder.write_file("a.txt", text.encode("cp950"))
    with pytest.raises(UserError, match="--encoding"):
        project_builder.import_file("a.txt")
    assert (
        importing.preview_import(project_builder.project, path, encoding="Big5").samples[0].text
        == text[:400]
    )
    project_builder.import_file("a.txt", encoding="cp950")
    assert project_builder.get_texts() == [text]


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("王建国到北京。", "gb18030"),
        ("王建國到臺北開會。", "cp950"),
        ("約翰‧史密斯在臺北住了三～五天，花了￥300。", "cp950"),
        ("佢哋今日喺香港開會，討論咗好多問題。", "big5hkscs"),
        ("abc", "ascii"),
    ],
)
def test_short_text_is_detected(project_builder, text, codec):
    project_builder.import_file("a.txt", text.encode(codec))
    assert project_builder.get_texts() == [text]


def test_every_reader_accepts_an_encoding(project_builder):
    path = project_builder.write_file("a.csv", "\nCafé\n".encode("cp1252"))
    assert [record.text for record in formats.read_records(path, "text", encoding="cp1252")] == [
        "\nCafé\n"
    ]
    assert [entity.name for entity in knowledge_base.read_entities(path, {}, "cp1252")] == ["Café"]
    assert [mention.text for mention, _ in read_mentions(path, "cp1252")] == ["Café"]
    assert read_words(path, "cp1252") == ["Café"]


@pytest.mark.parametrize("name", ["klingon", "zip", "rot13"])
def test_unknown_encoding_is_refused(project_builder, name):
    with pytest.raises(UserError, match=f"“{name}” is not an encoding"):
        project_builder.import_file("a.txt", "北京", encoding=name)


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "gb18030"])
def test_explicit_encoding_drops_the_bom(project_builder, codec):
    project_builder.import_file("a.txt", "\ufeff北京".encode(codec), encoding=codec)
    assert project_builder.get_texts() == ["北京"]


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.conll", "{} B-LOC\n{} I-LOC\n\n"),
        ("a.jsonl", '{{"text": "{}{}"}}\n'),
        ("a.csv", "text\n{}{}\n"),
    ],
)
def test_concatenated_files_lose_their_boms(project_builder, name, template):
    content = "".join("\ufeff" + template.format(*word) for word in ("北京", "上海"))
    assert not project_builder.import_file(name, content).report.unreadable_count
    assert project_builder.get_texts() == ["北京", "上海"]


@pytest.mark.parametrize("line_end", ["\r", "\r\n", "\r\r\n"])
def test_conll_line_ends(project_builder, line_end):
    project_builder.import_file(
        "a.conll", "北 B-LOC\n京 I-LOC\n\n上 B-LOC\n海 I-LOC\n\n".replace("\n", line_end)
    )
    assert project_builder.get_texts() == ["北京", "上海"]


def test_file_with_cr_line_ends_is_read_in_blocks(project_builder, monkeypatch):
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 10)
    path = project_builder.write_file("a.txt", "abcd\r" * 20)
    assert max(map(len, text_files.read_blocks(path))) <= 15


@pytest.mark.parametrize(
    ("names", "codec", "create_system"),
    [
        (["目录", "历史"], "gbk", 3),
        (["目录"], "gbk", 0),
        (["目录"], "utf-8", 0),
        (["café"], "utf-8", 3),
    ],
)
def test_zip_names_share_one_encoding(project_builder, names, codec, create_system):
    path, placeholders = project_builder.directory / "a.zip", {}
    with zipfile.ZipFile(path, "w") as archive:
        for letter, name in zip("XY", names, strict=False):
            placeholder = letter * len(name.encode(codec)) + ".txt"
            placeholders[placeholder] = f"{name}.txt"
            member = zipfile.ZipInfo(placeholder)
            member.create_system = create_system
            archive.writestr(member, f"{name}的正文。")
    data = path.read_bytes()
    for placeholder, name in placeholders.items():
        data = data.replace(placeholder.encode(), name.encode(codec))
    project_builder.import_file("a.zip", data)
    assert {record.name for record in project_builder.get_records()} == set(names)
