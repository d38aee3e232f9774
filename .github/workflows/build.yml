name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - if: runner.os == 'Linux'
        run: .ci/run
      - if: runner.os != 'Linux'
        run: |
          python -m pip install --constraint resources/installer/constraints.txt ".[test]"
          python -m pytest -n auto

  installers:
    if: github.ref_type == 'tag' || github.event_name == 'workflow_dispatch'
    strategy:
      fail-fast: false
      matrix:
        include:
          # A Linux bundle runs only where the C library is as new as the one that it was built on.
          - {os: ubuntu-22.04, system: linux}
          - {os: windows-latest, system: windows}
          - {os: macos-latest, system: macos}
          - {os: macos-15-intel, system: macos}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y dpkg-dev libegl1 libgl1 libdbus-1-3 libfontconfig1 libglib2.0-0 \
            libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0
      - if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress
      - run: python resources/installer/build.py ${{ matrix.system }}

      - name: Install the .deb and start it
        if: runner.os == 'Linux'
        run: |
          sudo apt-get install -y ./dist/*.deb
          build/linux/env/bin/python resources/installer/smoke.py build/smoke estimator-lab
      - name: Install setup.exe and start it
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Start-Process -Wait -FilePath (Get-Item dist/*setup.exe).FullName -ArgumentList /S
          build/windows/env/Scripts/python resources/installer/smoke.py build/smoke `
            "$env:LOCALAPPDATA/Programs/Estimator Lab/estimator-lab.exe"
      - name: Open the .dmg and start the app
        if: runner.os == 'macOS'
        run: |
          hdiutil attach dist/*.dmg -nobrowse -mountpoint "$RUNNER_TEMP/image"
          build/macos/env/bin/python resources/installer/smoke.py build/smoke \
            "$RUNNER_TEMP/image/Estimator Lab.app/Contents/MacOS/estimator-lab"

      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.os }}
          path: dist/*
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [test, installers]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: |
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          gh release upload "$GITHUB_REF_NAME" dist/* --clobber
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
