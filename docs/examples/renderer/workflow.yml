# Copy this to .github/workflows/ in your renderer's repository, and edit the lines marked "yours".
name: Goldens

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  RENDERER: python3 draw.py {capture} {frames} # yours

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - run: cargo install --locked --root . --git "$VPXM_REPOSITORY" vpxm
        env:
          VPXM_REPOSITORY: ${{ vars.VPXM_REPOSITORY }} # yours: the address of vpxm's git repository
      - uses: actions/upload-artifact@v4
        with:
          name: vpxm
          path: bin/vpxm
          overwrite: true

  check:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          lfs: true
      - uses: actions/download-artifact@v5
        with:
          name: vpxm
          path: bin
      - run: pip install -r requirements.txt # yours: whatever builds your renderer
      - name: Check this shard
        # A shard that fails still leaves its report, and `verdict` judges the whole.
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: |
          chmod +x bin/vpxm
          bin/vpxm check --renderer "$RENDERER" --jobs 2 --shard "$SHARD" --out shard || test -f shard/report.json
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          overwrite: true
          retention-days: 1

  verdict:
    needs: [build, check]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: vpxm
          path: bin
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards
      - name: Merge the shards
        run: |
          chmod +x bin/vpxm
          mapfile -t shards < <(find shards -name report.json -printf '%h\n')
          bin/vpxm merge "${shards[@]}" --out vpxm-report
      - if: ${{ !cancelled() && hashFiles('vpxm-report/summary.md') != '' }}
        run: cat vpxm-report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && hashFiles('vpxm-report/summary.md') != '' }}
        with:
          name: vpxm-report
          path: vpxm-report
          overwrite: true
