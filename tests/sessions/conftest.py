import itertools

import pytest

from annotator import importing
from annotator.domain.layers import Layer
from annotator.domain.records import Record
from annotator.operations import labels
from annotator.project import Project

PEOPLE = ["王小明", "李建国", "张丽华", "陈志强", "刘晓燕", "赵卫东"]
CITIES = ["北京", "上海", "广州", "成都", "西安"]
TEMPLATES = [
    "{}昨天在{}参加了一场关于教育的会议。",
    "听说{}要搬到{}去住，大家都很舍不得。",
    "{}表示，{}的交通三年来有了明显改善。",
    "记者{}从{}发回报道。",
]


@pytest.fixture
def texts():
    choices = itertools.product(PEOPLE, CITIES)
    return [
        template.format(*values) for values, template in zip(choices, itertools.cycle(TEMPLATES))
    ]


@pytest.fixture
def populate_project(tmp_path):
    with Project(tmp_path / "项目.annotator", create=True) as project:

        def populate_project(texts, layers=(Layer.ENTITIES,)):
            labels.set_enabled_layers(project, layers)
            importing.import_records(project, [Record(text) for text in texts])
            return project

        yield populate_project
