"""Time every feature on 100,000 and 1,000,000 sentences. See docs/benchmarks/scale.md.

    python benchmarks/scale.py [window] [api] [commands] [models] [endurance] [--cache DIRECTORY]

The default is window and api on the four projects of large.py, which the first run builds in
about five minutes. `--only books-100000` selects one project. Without a display, set
QT_QPA_PLATFORM=offscreen.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import large

PARTS = "window", "api", "commands", "models", "endurance"


def run_part(part, cache, shape, size):
    """Run `part` in a subprocess on a project copy. Return its column legend and its metrics."""
    with tempfile.TemporaryDirectory() as directory:
        path = large.copy_cached_project(cache, shape, size, Path(directory))
        if hasattr(os, "sync"):
            os.sync()  # Otherwise the first commit waits for the copy to be flushed.
        script = Path(__file__).with_name(f"scale_{part}.py")
        command = [sys.executable, str(script), str(path), str(time.time())]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=PARTS[:2])
    parser.add_argument(
        "--cache", type=Path, default=Path(tempfile.gettempdir(), "annotator-scale")
    )
    parser.add_argument("--only", action="append")
    args = parser.parse_args()
    projects = {f"{shape}-{size}": (shape, size) for size in large.SIZES for shape in large.SHAPES}
    names = args.only or list(projects)
    for part in args.parts:
        results = [run_part(part, args.cache, *projects[name]) for name in names]
        print(f"\n{part}: {results[0][0]}\n{'':<46}" + "".join(f"{name:>22}" for name in names))
        for row in {row: None for _, metrics in results for row in metrics}:
            cells = (" /".join(f"{n:>5}" for n in metrics.get(row, ())) for _, metrics in results)
            print(f"{row:<46}" + "".join(f"{cell:>22}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
