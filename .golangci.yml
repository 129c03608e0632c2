version: "2"
run:
  tests: true
  # The language version, which would otherwise be taken from go.mod's toolchain line.
  go: "1.26"
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    errcheck:
      # Printing to a terminal and closing what was only read have no failure to act on.
      # Code that closes a written file checks the result.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.Closer).Close
        - (*os.File).Close
        - (*os.Root).Close
        - (*github.com/guardian-fs/guardian/trash.Content).Close
        - (net.Conn).Close
        - (net.Listener).Close
        - golang.org/x/sys/unix.Close
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/guardian-fs/guardian
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
