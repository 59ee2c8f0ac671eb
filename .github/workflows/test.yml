name: test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11", options: --full }
          - { os: ubuntu-latest, python: "3.14" }
          - { os: windows-latest, python: "3.12" }
          - { os: macos-latest, python: "3.13" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      HF_HOME: ${{ github.workspace }}/runs/downloads/models
      NBUTILS_CACHE: ${{ github.workspace }}/runs/downloads/course
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - uses: actions/cache@v5
        with:
          path: |
            runs/downloads/models
            runs/downloads/course/corpora
          key: downloads-${{ runner.os }}-${{ hashFiles('nbutils/corpora/*.json') }}
      - run: python start.py lab --version
      - run: python start.py run 00
      - run: python start.py translate 我去年在车站买了五本书。
      - run: python start.py correct 今天天汽很好，我门去公园玩。
      - run: python start.py test ${{ matrix.options }}
        env:
          CHROMIUM: /usr/bin/google-chrome
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: lessons-${{ matrix.os }}-${{ matrix.python }}
          path: runs/test
