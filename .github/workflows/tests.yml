name: Tests

on:
  pull_request:
  # pages.yml calls this for each push to main.
  workflow_call:

permissions:
  contents: read

jobs:
  everything:
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: Tests and lint, command: .ci/run }
          # The runner comes with Firefox and geckodriver.
          - { name: Firefox, command: make test-firefox }
          - { name: Zensical, command: make zensical }
    steps:
      - uses: actions/checkout@v7.0.1
        with: { persist-credentials: false }
      - uses: actions/setup-python@v6.3.0
        with: { python-version: "3.11", cache: pip, cache-dependency-path: requirements/*.txt }
      - uses: actions/setup-node@v7.0.0
        with: { node-version: "20.20.2", cache: npm }
      - run: ${{ matrix.command }}

  library:
    name: Python ${{ matrix.python }}, NumPy ${{ matrix.numpy }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.11", numpy: "2.0.0" }
          - { python: "3.14", numpy: "2.6.0" }
    steps:
      - uses: actions/checkout@v7.0.1
        with: { persist-credentials: false }
      - uses: actions/setup-python@v6.3.0
        with:
          python-version: ${{ matrix.python }}
      - run: make test-library NUMPY=${{ matrix.numpy }}
