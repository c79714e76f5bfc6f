"""Part of scale.py: time the commands that process a whole project, including start-up."""

import json
import sys
from pathlib import Path

import large
from common import DATA_DIRECTORY, run_annotator

from annotator.project import Project

metrics = {}


def time_command(name, *arguments):
    result = run_annotator(*arguments)
    metrics[name] = [
        round(result.seconds, 1),
        round(result.cpu_seconds, 1),
        round(result.megabytes),
    ]


def main(path):
    with Project(path) as project:
        size, shape = project.get_review_progress()[1], large.get_shape(project)
        labels_path = large.write_extra_labels(project, 5_000)
        colleague_path = large.create_colleague_copy(project, labels_path)
    sibling, corpus = path.with_name, path.with_name("corpus.jsonl")
    large.write_corpus(corpus, shape, size, range(int(size * large.REVIEWED_FRACTION)))
    sibling("few.txt").write_text("李明在北京大学读书。\n", encoding="utf-8")
    time_command("import", "import", sibling("new.annotator"), corpus)
    time_command("import it again", "import", path, corpus)
    time_command("export jsonl", "export", path, sibling("out.jsonl"))
    time_command("export conll", "export", path, sibling("out.conll"))
    time_command("check", "check", path)
    time_command("backup", "backup", path, sibling("copy.annotator"))
    time_command("tag one line", "tag", sibling("few.txt"), "--project", path)
    time_command("evaluate", "evaluate", path, DATA_DIRECTORY / "entities" / "msra" / "test.jsonl")
    time_command("models", "models", path)
    if size > large.SHAPES[shape]:  # A single document cannot be split.
        time_command("split in two", "split", path, sibling("packets"), "甲", "乙")
    time_command("merge", "merge", path, colleague_path)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    print(json.dumps(["elapsed / CPU time, in s / peak memory, in MB", metrics]))
