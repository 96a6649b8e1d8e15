name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  CARGO_TERM_COLOR: always

jobs:
  # The same goldens must hold on each system and on both instruction sets.
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-15, windows-latest] # macos-15 is Arm
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
        with:
          lfs: true
      - run: rustup update stable --no-self-update
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --workspace --locked

  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - run: rustup update stable --no-self-update
      - uses: Swatinem/rust-cache@v2
      - run: cargo fmt --all --check
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings

  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - run: rustup update stable --no-self-update
      - uses: Swatinem/rust-cache@v2
      - run: cargo build --release --locked
      - uses: actions/upload-artifact@v7
        with:
          name: vpxm
          path: target/release/vpxm
          overwrite: true

  check:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3] # for more machines, make this list longer
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          lfs: true
      - uses: actions/download-artifact@v8
        with:
          name: vpxm
          path: bin
      - name: Check this shard
        # A shard that fails still leaves its report, and `verdict` judges the whole.
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: |
          chmod +x bin/vpxm
          bin/vpxm check --shard "$SHARD" --out shard || test -f shard/report.json
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          overwrite: true
          retention-days: 1

  verdict:
    needs: [build, check]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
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
      - name: Comment on the pull request
        # The token of a pull request from a fork cannot comment; the job summary still shows.
        if: >-
          ${{ !cancelled() && steps.report.outcome == 'success'
          && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file vpxm-report/summary.md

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
