"""Commands with a home directory that cannot be created: it is below a regular file."""

import os
import subprocess
import sys
import tempfile

import pytest

from annotator import Project, demo, error_log, paths
from annotator.training import encoder_config

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX home directories")


@pytest.fixture(autouse=True)
def unwritable_home(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "file" / "home"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def test_demo_uses_the_temporary_directory():
    with Project(path := demo.ensure_demo_project()) as project:
        assert project.list_document_ids() and demo.is_demo(project) and demo.is_temporary(project)
    assert demo.ensure_demo_project() == path


def test_error_message_names_a_log_that_exists():
    assert str(error_log.get_log_path()) in error_log.log_exception(KeyError(), "a test")
    assert "builtins.KeyError" in error_log.get_log_path().read_text(encoding="utf-8")


def test_temporary_directory_that_others_can_write_to_is_rejected():
    paths.ensure_temporary_directory().chmod(0o777)
    with pytest.raises(PermissionError):
        paths.ensure_temporary_directory()


def test_kernel_is_cached_without_a_writable_installation(tmp_path):
    (tmp_path / "__pycache__").touch()  # so that Numba cannot create the directory
    (script := tmp_path / "script.py").write_text(
        "from annotator.models.compiling import kernel\n"
        "@kernel\ndef add_one(value): return value + 1\nprint(add_one(1))",
        encoding="utf-8",
    )
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    assert subprocess.check_output([sys.executable, script], env=environment).strip() == b"2"
    assert list(paths.ensure_temporary_directory().rglob("*.nbi"))


def test_selected_encoder_is_known_to_other_processes(run_cli, project_builder, tiny_model):
    assert run_cli("encoder", project_builder.path, tiny_model).returncode == 0
    assert encoder_config.read_encoder_selection(project_builder.project).config


def test_name_that_cannot_be_stored_is_one_message(run_cli):
    result = run_cli("whoami", "张三")
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1 and "cannot keep the name" in result.stderr
