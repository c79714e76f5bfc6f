import shutil
from textwrap import wrap

import pytest

from annotator import importing
from annotator.domain.layers import Layer
from annotator.domain.records import Record
from annotator.domain.spans import Span
from annotator.operations import annotations, labels
from annotator.project import Project
from annotator.training import model_updates

COOKING_METHODS = "红烧清蒸糖醋香辣干煸葱爆酱焖蒜蓉椒盐凉拌油炸孜然"
FOODS = "排骨鲈鱼茄子豆腐鸡翅牛肉大虾土豆白菜羊肉鸭掌猪蹄带鱼青椒花菜莲藕"
DISHES = [method + food for method in wrap(COOKING_METHODS, 2) for food in wrap(FOODS, 2)]
TEMPLATES = ["我点了一份{}，味道不错。", "这家的{}太咸了。", "{}上得很慢。", "下次还想吃{}。"]


def build_dish_record(index, *, reviewed):
    template, dish = TEMPLATES[index % len(TEMPLATES)], DISHES[index]
    start = template.index("{")
    spans = (Span(start, start + len(dish), "菜名"),) if reviewed else ()
    return Record(template.format(dish), spans, reviewed)


@pytest.fixture(scope="session")
def trained_project_path(tmp_path_factory):
    """A project with a checkpoint trained on 110 sentences, and 82 unreviewed sentences."""
    path = tmp_path_factory.mktemp("trained") / "菜单.annotator"
    with Project(path, create=True) as project:
        labels.set_enabled_layers(project, [Layer.ENTITIES])
        importing.import_records(project, [build_dish_record(n, reviewed=True) for n in range(110)])
        importing.import_records(
            project, [build_dish_record(n, reviewed=False) for n in range(110, 192)]
        )
        model_updates.train(project, Layer.ENTITIES)
    return path


@pytest.fixture
def project(trained_project_path, tmp_path):
    with Project(shutil.copy(trained_project_path, tmp_path)) as opened:
        yield opened


@pytest.fixture
def review_sentences(project):
    """A function that labels the dish in `count` unreviewed sentences and confirms them."""

    def review_sentences(count):
        for document in project.list_document_ids(finished=False)[:count]:
            text = project.get_document(document).text
            dish = next(dish for dish in DISHES if dish in text)
            start = text.index(dish)
            annotations.accept_span(project, document, Span(start, start + len(dish), "菜名"))
            annotations.confirm_sentence(project, project.get_sentences(document)[0], [])

    return review_sentences
