name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: bash .ci/run
        env:
          # The real data belong to their authors and are not in the repository, so their tests skip here.
          COSMOTENSION_REQUIRE_DATA: ""
          # The weekly run shifts every seed, each time by another amount.
          COSMOTENSION_SEED_SHIFT: ${{ github.event_name == 'schedule' && github.run_number || '' }}
