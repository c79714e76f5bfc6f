"""Update the Chinese catalogue from the source code, and compile it.

python scripts/translate.py                  # print untranslated strings and change nothing
python scripts/translate.py FILLED.json...   # import translations and write the .ts and .qm

Qt's lupdate extracts the window's strings. The core does not use Qt, so the keys of its messages
and the names of its actions are extracted here and passed to lupdate. Qt Linguist can edit the
catalogue too; release it from there.
"""

import ast
import json
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from annotator.ui.i18n import ACTIONS_CONTEXT, CATALOGUE_PATH, CORE_CONTEXT

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1] / "annotator"
# The context of the first argument, by the name of the function or class that is called.
CONTEXT_BY_CALLEE = {
    "Message": CORE_CONTEXT,
    "UserError": CORE_CONTEXT,
    "CorruptProjectError": CORE_CONTEXT,
    "begin_action": ACTIONS_CONTEXT,
}


def iter_message_calls():
    """Yield (path, context, call) for each call that takes a message key or an action name."""
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py")):
        if path.parent.name == "cli":  # the command line is in English
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and node.args:
                callee = ast.unparse(node.func).rpartition(".")[2]
                if callee in CONTEXT_BY_CALLEE:
                    yield path, CONTEXT_BY_CALLEE[callee], node


def extract_core_messages():
    """Yield (context, key) for each message key and action name in the source."""
    for _, context, call in iter_message_calls():
        key = call.args[0]
        for node in (key.body, key.orelse) if isinstance(key, ast.IfExp) else (key,):
            if isinstance(node, ast.Constant):
                yield context, node.value


def run_qt_tool(tool, *arguments):
    program = Path(sysconfig.get_path("scripts")) / f"pyside6-{tool}"
    subprocess.run([program, "-silent", *arguments], check=True)


def update_catalogue(catalogue):
    """Add new source strings to `catalogue` and remove obsolete ones."""
    calls = [f"QCoreApplication.translate{pair!r}\n" for pair in extract_core_messages()]
    with tempfile.TemporaryDirectory() as directory:
        stub_path = Path(directory) / "core.py"
        stub_path.write_text("".join(calls), encoding="utf-8")
        sources = [*sorted((PACKAGE_DIRECTORY / "ui").rglob("*.py")), stub_path]
        run_qt_tool("lupdate", *sources, "-no-obsolete", "-locations", "none", "-ts", catalogue)


def fill_translations(catalogue, translations):
    """Apply `translations` and reuse existing ones. Return the strings that are untranslated."""
    tree = ElementTree.parse(catalogue)
    entries = [(m.findtext("source"), m.find("translation")) for m in tree.iter("message")]
    existing = {source: translation.text for source, translation in entries if translation.text}
    for source, translation in entries:
        translation.text = translations.get(source) or translation.text or existing.get(source)
        if translation.text:
            translation.attrib.pop("type", None)
    tree.write(catalogue, encoding="utf-8", xml_declaration=True)
    return list(dict.fromkeys(source for source, translation in entries if not translation.text))


def main(files):
    translations = {}
    for file in files:
        translations |= json.loads(Path(file).read_bytes())
    with tempfile.TemporaryDirectory() as directory:
        catalogue = CATALOGUE_PATH if files else shutil.copy(CATALOGUE_PATH, directory)
        update_catalogue(catalogue)
        missing = fill_translations(catalogue, translations)
        run_qt_tool("lrelease", catalogue)
    print(json.dumps(dict.fromkeys(missing, ""), ensure_ascii=False, indent=0))


if __name__ == "__main__":
    main(sys.argv[1:])
