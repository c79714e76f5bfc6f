"""A short run of benchmarks/kills.py."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the harness forks a window")


def run_kill_harness(*options):
    harness = Path(__file__).parents[2] / "benchmarks" / "kills.py"
    return subprocess.run([sys.executable, harness, *options], capture_output=True, text=True)


def test_displayed_actions_survive_process_kill():
    result = run_kill_harness("--kills", "8")
    assert "kills: 8, with a loss or an error: 0" in result.stdout, result.stdout + result.stderr
    assert "actions shown" in result.stdout


def test_harness_detects_action_displayed_before_commit():
    result = run_kill_harness("--kills", "20", "--fault", "late")
    assert result.returncode == 1 and "but stored" in result.stdout, result.stdout + result.stderr
