"""Translation catalog checks. On failure, run `python scripts/translate.py`."""

import runpy
import shutil
from pathlib import Path
from string import Formatter
from xml.etree import ElementTree

from PySide6.QtCore import QTranslator

from annotator.ui.i18n import CATALOGUE_PATH


def read_catalog_entries(catalog_path):
    return [
        (context.findtext("name"), message.findtext("source"), message.findtext("translation"))
        for context in ElementTree.parse(catalog_path).iter("context")
        for message in context.iter("message")
    ]


def test_every_source_string_is_translated(tmp_path):
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "translate.py"))
    updated_catalog = shutil.copy(CATALOGUE_PATH, tmp_path)
    script["update_catalogue"](updated_catalog)
    assert [
        source
        for _, source, translation in read_catalog_entries(updated_catalog)
        if not translation
    ] == []


def test_translations_keep_placeholders_and_are_compiled(qapp):
    def get_placeholders(text):
        return {
            (name, format_spec)
            for _, name, format_spec, _ in Formatter().parse(text)
            if name is not None
        }

    compiled = QTranslator()
    assert compiled.load(str(CATALOGUE_PATH.with_suffix(".qm")))
    for context, source, translation in read_catalog_entries(CATALOGUE_PATH):
        if translation:
            assert get_placeholders(source) == get_placeholders(translation), source
            assert compiled.translate(context, source) == translation
