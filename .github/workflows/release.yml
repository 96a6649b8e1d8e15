# Builds a wheel and an archive for each system, and leaves them as the run's artifacts. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
        with:
          lfs: true
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        env:
          # So that Windows needs no Visual C++ runtime.
          CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --locked --out wheels
      - name: Install it and test it
        run: |
          python -m pip install wheels/*.whl -r tests/python/requirements.txt
          vpxm check
          python -m pytest tests/python/test_module.py
      - name: Put the same program in an archive
        env:
          NAME: vpxm-${{ matrix.target }}
          FORMAT: ${{ runner.os == 'Windows' && 'zip' || 'gztar' }}
        run: |
          mkdir "$NAME"
          cp -R README.md CHANGELOG.md LICENSE-* THIRD-PARTY-NOTICES.txt docs "$NAME"
          python - <<'END'
          import os, shutil, vpxm
          name = os.environ["NAME"]
          shutil.copy(vpxm.program(), name)
          shutil.make_archive(f"archives/{name}", os.environ["FORMAT"], ".", name)
          END
      - uses: actions/upload-artifact@v7
        with:
          name: vpxm-${{ matrix.target }}
          path: |
            wheels/*
            archives/*
          if-no-files-found: error
