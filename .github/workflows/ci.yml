# The checks of .ci/run on three systems, and the wheel.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, bin: bin }
          - { os: windows-latest, bin: Scripts }
          - { os: macos-latest, bin: bin }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      BIN: .venv/${{ matrix.bin }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15" # start.py finds the version in .python-version
      - name: Show Qt's offscreen platform the fonts
        if: runner.os == 'Windows'
        run: echo 'QT_QPA_FONTDIR=C:/Windows/Fonts' >> "$GITHUB_ENV"
      - name: Install
        run: python start.py install
      - name: Lint
        run: |
          "$BIN/ruff" check .
          "$BIN/ruff" format --check .
      - name: Types
        run: '"$BIN/mypy"'
      - name: Import contract
        run: '"$BIN/lint-imports"'
        env:
          PYTHONUTF8: "1"
      - name: Tests
        run: python start.py test

  wheel:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - name: Build
        run: python -m pip wheel --no-deps --wheel-dir dist .
      - name: Install it, and tag a sentence outside the checkout
        run: |
          python -m pip install dist/*.whl
          cd "$RUNNER_TEMP"
          echo '王建国在北京工作。' > text.txt
          annotator tag text.txt | grep '"PER"'
      - uses: actions/upload-artifact@v5
        with:
          name: wheel
          path: dist/*.whl
