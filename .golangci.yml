version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        templates:
          deny:
            - pkg: html/template
              desc: &reflection it calls methods by name, so the linker keeps every exported one, which adds 15 MB to the binary
            - pkg: text/template
              desc: *reflection
    misspell:
      ignore-rules: [cancelled, stpo, modle]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
