name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/registry
            ~/.cache/gmp-mpfr-sys
            target
          key: test-${{ hashFiles('Cargo.lock') }}
      - run: make test
      - run: make test-slow

  # The generated crate on real Arm processors, under Linux and macOS.
  crate:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo test --locked -p lanesmith-simd -p lanesmith-simd-tests -p lanesmith-example-activation -p lanesmith-example-black-scholes --features lanesmith-simd-tests/slow
      - run: cargo test --locked --release -p lanesmith-example-black-scholes

  # Neon's code against MPFR, with no emulator.
  verify-arm:
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: make build
      - run: target/release/lanesmith --root . verify --target aarch64-neon
