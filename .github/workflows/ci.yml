name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The upgrade test builds the previous release.
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Allow the user namespaces that the tests make
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Lint and test
        run: .ci/run
      - name: Test on real small disks, which takes root
        run: |
          go test -exec "sudo -E env PATH=$PATH" ./trash/...
          go test -exec "sudo -E env PATH=$PATH" -run 'PowerCut|FullDisk' ./cmd/guardian/e2e

  others:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep line endings as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Install SQLite's shell
        if: runner.os == 'Windows'
        run: choco install sqlite --no-progress
      - name: Test
        run: .ci/hosted

  vulnerabilities:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./...

  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go run ./cmd/release
      - name: Install the .deb, and check that it protects
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y ./dist/guardian_*_linux_amd64.deb
          guardian --version
          mkdir ~/trial
          echo precious > ~/trial/notes.md
          guardian mount ~/trial
          rm ~/trial/notes.md
          guardian -C ~/trial undo
          grep precious ~/trial/notes.md
          guardian unmount ~/trial
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: dist/
          if-no-files-found: error
