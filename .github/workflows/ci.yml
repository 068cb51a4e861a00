name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cache/samediff-tools
            ~/.cargo/registry
            target
          key: check-${{ hashFiles('Cargo.lock', 'scripts/setup') }}
          restore-keys: check-
      - run: rustup update stable
      # Ubuntu 24.04 denies Chromium's sandbox the user namespaces that it needs.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
