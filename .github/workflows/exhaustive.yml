# Every float through every math function, in each tier. Shards merge only if they ran the same back ends, and not all
# runners have AVX-512, so this names AVX2.
name: exhaustive

on:
  workflow_dispatch:
  schedule:
    - cron: "0 3 * * 0"

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: make build
      - uses: actions/upload-artifact@v4
        with:
          name: lanesmith
          path: target/release/lanesmith

  sweep:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: make setup
      - uses: actions/download-artifact@v4
        with:
          name: lanesmith
      - run: |
          chmod +x lanesmith
          ./lanesmith verify --only math --target x86-simd:avx2 --backend clc,llvm,rust --tier precise,fast,rounded \
            --effort exhaustive --shard ${{ matrix.shard }}/${{ strategy.job-total }} --report logs
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: logs-${{ matrix.shard }}
          path: logs

  # Fails on a gap, a wrong result, or back ends whose rounded results differ.
  merge:
    needs: sweep
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: artifacts
      - run: |
          chmod +x artifacts/lanesmith/lanesmith
          artifacts/lanesmith/lanesmith record artifacts/logs-* --record verify/accuracy.tsv --page docs/accuracy.md
      - uses: actions/upload-artifact@v4
        with:
          name: accuracy
          path: |
            verify/accuracy.tsv
            docs/accuracy.md
