"""Set Annotator up in .venv and run it, with nothing but Python.

python start.py            open the demo
python start.py test       run the tests; further arguments go to pytest
python start.py install    install everything, the development tools too
python start.py ARGUMENTS  the same as `annotator ARGUMENTS`

.venv uses the Python version in .python-version, for which every dependency has a wheel. uv finds
that version on this computer or downloads it, so no compiler is needed.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
UV_VENV = ROOT / ".uv"
PYTHON_VERSION = (ROOT / ".python-version").read_text(encoding="utf-8").strip()


def get_interpreter(environment: Path) -> Path:
    """Return the path of the Python executable of the virtual environment `environment`."""
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def read_output(*command: str | Path) -> str:
    """Return the standard output of `command`, or "" if it cannot be run."""
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()
    except OSError:
        return ""


def run_uv(*arguments: str | Path) -> None:
    """Run uv with `arguments`, after installing it into `UV_VENV` if necessary."""
    python = get_interpreter(UV_VENV)
    if not read_output(python, "-m", "uv", "--version"):
        venv.create(UV_VENV, clear=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "uv"], check=True)
    # uv does not read pip's settings, which is where a package mirror is usually configured.
    index_url = os.environ.get("PIP_INDEX_URL") or read_output(
        python, "-m", "pip", "config", "get", "global.index-url"
    )
    environment = {"UV_DEFAULT_INDEX": index_url, **os.environ} if index_url else None
    subprocess.run([python, "-m", "uv", *arguments], cwd=ROOT, env=environment, check=True)


def install_python_packages(extras: str) -> None:
    """Install the project with `extras` into `VENV`, once for each state of pyproject.toml."""
    python = get_interpreter(VENV)
    settings = (ROOT / "pyproject.toml").read_bytes() + f"{PYTHON_VERSION}{extras}".encode()
    marker = VENV / f"installed-{hashlib.sha256(settings).hexdigest()[:16]}"
    if marker.exists() and python.exists():
        return
    if not read_output(python, "--version").startswith(f"Python {PYTHON_VERSION}."):
        run_uv("venv", "--clear", "--seed", "--python", PYTHON_VERSION, VENV)
    run_uv("pip", "install", "--python", python, "--compile-bytecode", "-e", f".{extras}")
    subprocess.run([python, "-m", "compileall", "-q", "annotator"], cwd=ROOT, check=True)
    marker.touch()


def install_system_packages() -> None:
    """Install Qt's libraries and a Chinese font through apt, where apt exists."""
    if sys.platform != "linux" or not shutil.which("apt-get"):
        return
    script = (
        "from annotator.ui.system_check import find_missing_packages as f; print(*f(uses_x11=True))"
    )
    output = subprocess.check_output([get_interpreter(VENV), "-c", script], text=True)
    if packages := output.split():
        print("Installing system packages:", *packages, flush=True)
        apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
        subprocess.run([*apt, "update"], check=False)
        subprocess.run(
            [*apt, "install", "-y", "fontconfig", "fonts-noto-cjk", *packages], check=True
        )


def main(command: str = "demo", *arguments: str) -> int:
    install_python_packages("[dev]" if command in ("test", "install") else "")
    install_system_packages()
    python = get_interpreter(VENV)
    if command == "test":
        return subprocess.call([python, "-m", "pytest", *arguments], cwd=ROOT)
    if command == "install":
        return 0
    return subprocess.call([python, "-m", "annotator", command, *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"Setting up failed: {' '.join(map(str, error.cmd))}")
