"""Tables, dictionaries and JSON metadata as people save them."""

import pytest
from openpyxl import Workbook

from annotator.errors import UserError
from annotator.formats import knowledge_base
from annotator.formats.wordlist import read_words


def save_workbook(path, rows, merged_ranges=(), values=None, number_formats=None):
    book = Workbook()
    sheet = book.active
    for row in rows:
        sheet.append(row)
    for cell_range in merged_ranges:
        sheet.merge_cells(cell_range)
    for cell, value in (values or {}).items():
        sheet[cell] = value
    for cell, number_format in (number_formats or {}).items():
        sheet[cell].number_format = number_format
    book.save(path)
    return path


def test_merged_cell_fills_each_of_its_rows(project_builder):
    rows = [
        ["汇总"],
        ["来源", "内容"],
        ["新华社", "甲到北京。"],
        [None, "乙到上海。"],
        [None, "丙。"],
    ]
    save_workbook(project_builder.directory / "a.xlsx", rows, ["A1:B1", "A3:A4"])
    project_builder.import_file("a.xlsx")
    assert [record.meta for record in project_builder.get_records()] == [{"来源": "新华社"}] * 2 + [
        {}
    ]


@pytest.mark.parametrize("name", ["a.xlsx", "a.csv"])
def test_two_level_header(project_builder, name):
    rows = [["序号", "内容", ""], ["", "标题", "正文"], ["1", "会议", "王建国到北京。"]]
    save_workbook(project_builder.directory / "a.xlsx", rows, ["A1:A2", "B1:C1"])
    project_builder.write_file("a.csv", "\n".join(map(",".join, rows)))
    project_builder.import_file(name)
    (record,) = project_builder.get_records()
    assert (record.name, record.text, record.meta) == ("会议", "王建国到北京。", {"序号": "1"})


def test_zero_padded_numbers_are_read_as_displayed(tmp_path):
    rows = [["编码", "名称"], [1, "甲"], [2, "乙"], [3, "丙"]]
    number_formats = {"A2": "000000", "A3": '"SZ"0000_ '}
    path = save_workbook(tmp_path / "a.xlsx", rows, number_formats=number_formats)
    assert [entity.id for entity in knowledge_base.read_entities(path, {})] == [
        "000001",
        "SZ0002",
        "3",
    ]


def test_stray_value_is_refused_but_stray_formatting_is_not(project_builder):
    rows = [["内容"], ["王建国到北京。"]]
    save_workbook(
        project_builder.directory / "a.xlsx", rows, values={"AZ1": "备注", "A1048576": "合计"}
    )
    with pytest.raises(UserError, match="row 1,048,576 and column AZ"):
        project_builder.import_file("a.xlsx")
    save_workbook(project_builder.directory / "a.xlsx", rows, number_formats={"AZ1048576": "0.0"})
    assert project_builder.import_file("a.xlsx").documents == 1


@pytest.mark.parametrize("separator", ["\t", ","])
def test_stray_quote_that_joins_rows_is_refused(project_builder, separator):
    content = 'id|text\n1|"天气很好\n2|到北京。\n3|走了"\n4|在上海。\n'.replace("|", separator)
    with pytest.raises(UserError, match=r"line 2: a stray quote.*line 4"):
        project_builder.import_file("a.csv", content)


def test_quoted_cell_keeps_its_line_breaks_and_commas(project_builder):
    project_builder.import_file("a.csv", 'id,text\n1,"第一行\n第二行,还有"\n2,北京\n')
    assert project_builder.get_texts() == ["第一行\n第二行,还有", "北京"]


def test_columns_with_one_name_are_all_kept(project_builder):
    project_builder.import_file("a.csv", "text,备注,备注\n王建国到北京。,甲,乙\n")
    assert project_builder.get_records()[0].meta == {"备注": "甲", "备注_2": "乙"}


@pytest.mark.parametrize(
    ("content", "document_count"),
    [
        ("很好吃\n等了一个小时才上菜，太慢了。\n服务态度不错，下次还来。\n", 3),
        ("用户留言\n等了一个小时才上菜，太慢了。\n服务态度不错，下次还来。\n", 2),
        ("好评,很好吃\n差评,等了一个小时才上菜。\n好评,服务态度不错下次还来。\n", 3),
    ],
)
def test_short_first_text_is_not_a_header(project_builder, content, document_count):
    assert project_builder.import_file("a.csv", content).documents == document_count


def test_formula_guard_is_removed_from_exports_only(project_builder):
    project_builder.import_file(
        "a.jsonl", [{"text": "-5℃的北京很冷。"}, {"text": "@张三 你好", "=x": "+1"}]
    )
    project_builder.export_file("out.csv", format="texts-csv")
    imported = project_builder.import_file("out.csv")
    assert (imported.documents, imported.duplicate_count) == (0, 2)
    project_builder.import_file("b.csv", "text\n'-'是减号。\n")
    assert project_builder.get_texts()[-1] == "'-'是减号。"


def test_integer_beyond_64_bits_is_written_back(project_builder):
    metadata = {"id": 123456789012345678901234, "ids": [-(2**70)]}
    project_builder.import_file("a.jsonl", [{"text": "北京"} | metadata])
    assert metadata.items() <= project_builder.export_jsonl()[0].items()


def test_deep_metadata_is_refused_with_its_depth(project_builder):
    with pytest.raises(UserError, match='"m" is nested 300 levels deep'):
        project_builder.import_file(
            "a.jsonl", '{"text": "北京", "m": ' + "[" * 300 + "]" * 300 + "}"
        )


@pytest.mark.parametrize("title", ["知识库", "知识库||||||", "知识库 |||  ||| "])
def test_title_above_triples_is_skipped(project_builder, title):
    path = project_builder.write_file("a.txt", f"{title}\n北京 ||| 人口 ||| 2000万\n")
    assert [entity.id for entity in knowledge_base.read_entities(path, {})] == ["北京"]


NAMES = ["歼 20", "红米 note", "1,3-丁二烯", "Apple, Inc.", "小米 14 pro", "苹果"]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "\n".join(NAMES), NAMES),
        ("a.csv", "\n".join(NAMES), NAMES),
        ("a.txt", "波音 737\n波音 747\n", ["波音 737", "波音 747"]),
        (
            "a.txt",
            "云计算 5\n李小福 2 nr\n台中\n凯特琳 nz\n",
            ["云计算", "李小福", "台中", "凯特琳"],
        ),
        ("a.txt", "北京 ns 3400\n希望 v 386 n 96\n", ["北京", "希望"]),
        ("a.txt", "".join(f"词{n} {n}\n" for n in range(30)), [f"词{n}" for n in range(30)]),
        ("a.txt", "北京\t3400\n上海\t20\n", ["北京", "上海"]),
        ("a.txt", "北京,城市\n上海,20\n", ["北京", "上海"]),
        ("a.csv", "序号,名称\n1,北京大学\n2,复旦大学\n", ["北京大学", "复旦大学"]),
        ("a.csv", "1,北京大学\n2,复旦大学\n", ["北京大学", "复旦大学"]),
        ("a.csv", "名称\n北京大学\n", ["北京大学"]),
    ],
)
def test_dictionary_entries(project_builder, name, content, expected):
    assert read_words(project_builder.write_file(name, content)) == expected


def test_dictionary_with_ambiguous_numbers_is_refused(project_builder):
    with pytest.raises(UserError, match="every line ends in a number"):
        read_words(project_builder.write_file("a.txt", "波音 737\n歼 20\n"))
