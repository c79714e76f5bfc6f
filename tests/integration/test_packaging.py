import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.build import build_wheel

ROOT = Path(__file__).resolve().parents[2]


def test_wheel_includes_resources_and_runs_outside_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    with zipfile.ZipFile(tmp_path / build_wheel(str(tmp_path))) as wheel:
        wheel.extractall(tmp_path)
    models = list((tmp_path / "annotator/resources/models").glob("*.npz"))
    assert 0 < sum(model.stat().st_size for model in models) < 30_000_000
    assert all(model.with_name(f"{model.stem.split('-')[0]}.md").exists() for model in models)
    assert list(tmp_path.glob("*.dist-info/licenses/THIRD_PARTY_NOTICES.md"))
    script = (
        "from annotator import Project, paths; Project('p', create=True); print(paths.RESOURCES)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert Path(output.strip()).samefile(tmp_path / "annotator/resources")
