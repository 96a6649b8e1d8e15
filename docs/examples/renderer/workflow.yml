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
  NEW: --frames all # yours: the settings of a capture that has no goldens yet, such as --frames 0-/60 --max-delta 2

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - run: cargo install --locked --root . --git "$VPXM_REPOSITORY" vpxm
        env:
          VPXM_REPOSITORY: ${{ vars.VPXM_REPOSITORY }} # yours: the address of vpxm's git repository
      - uses: actions/upload-artifact@v7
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
      - uses: actions/checkout@v7
        with:
          lfs: true
      - uses: actions/download-artifact@v8
        with:
          name: vpxm
          path: bin
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: pip install -r requirements.txt # yours: whatever builds your renderer
      - name: Check this shard
        # A shard that fails still leaves its report, and `verdict` judges the whole.
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: |
          chmod +x bin/vpxm
          bin/vpxm check --renderer "$RENDERER" --new "$NEW" --jobs 2 --shard "$SHARD" --out shard || test -f shard/report.json
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          overwrite: true
          retention-days: 1

  # Its report shows what failed, and `vpxm bless --from` accepts that in any clone.
  verdict:
    needs: [build, check]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: vpxm
          path: bin
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      - name: Merge the shards
        run: |
          chmod +x bin/vpxm
          mapfile -t shards < <(find shards -name report.json -printf '%h\n')
          bin/vpxm merge "${shards[@]}" --out vpxm-report
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && hashFiles('vpxm-report/summary.md') != '' }}
        id: report
        with:
          name: vpxm-report
          path: vpxm-report
          overwrite: true
      - name: Post the summary
        if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        env:
          REPORT_URL: ${{ steps.report.outputs.artifact-url }}
        run: |
          cat >> vpxm-report/summary.md <<END

          [Download the report]($REPORT_URL), or run
          \`gh run download $GITHUB_RUN_ID --name vpxm-report --dir vpxm-report\` in a clone that has no such folder.
          There, \`vpxm bless --from vpxm-report\` accepts every change that it shows.
          END
          cat vpxm-report/summary.md >> "$GITHUB_STEP_SUMMARY"

  # Shows the reviewer what a pull request has accepted. A change is not a failure here.
  changes:
    needs: build
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          lfs: true
          fetch-depth: 2 # the merge commit's first parent is the base
      - uses: actions/download-artifact@v8
        with:
          name: vpxm
          path: bin
      - name: Compare the goldens with those of the base
        run: |
          git diff --quiet HEAD^ -- golden && exit
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^
          mkdir -p "$RUNNER_TEMP/base/golden" golden
          chmod +x bin/vpxm
          bin/vpxm diff "$RUNNER_TEMP/base/golden" golden --out golden-changes || test -f golden-changes/summary.md
          cat golden-changes/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: hashFiles('golden-changes/summary.md') != ''
        with:
          name: golden-changes
          path: golden-changes
          overwrite: true
