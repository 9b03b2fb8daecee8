version: "2"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/tfhatch/tfhatch]

linters:
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilerr, noctx, nolintlint, revive, unconvert, unparam, usetesting]
  exclusions:
    presets: [std-error-handling]
  settings:
    usetesting:
      os-mkdir-temp: false # the end-to-end tests need folders that another user can enter
    # The arrows of docs/architecture.md.
    depguard:
      rules:
        runner:
          files: ["**/runner/*.go"]
          deny:
            - { pkg: github.com/tfhatch/tfhatch, desc: the runner knows no cloud and no terminal }
        tui:
          files: ["**/tui/*.go"]
          deny:
            - { pkg: github.com/tfhatch/tfhatch/steps, desc: views know only the runner's types }
            - { pkg: github.com/tfhatch/tfhatch/internal, desc: views know only the runner's types }
        steps:
          files: ["**/steps/*.go"]
          deny:
            - { pkg: github.com/tfhatch/tfhatch/tui, desc: steps know no view }
            - { pkg: github.com/tfhatch/tfhatch/internal/sandbox, desc: no step knows of the sandbox }
            - { pkg: github.com/tfhatch/tfhatch/internal/demo, desc: no step knows of the demo }
        adapters:
          files: ["**/internal/**"]
          deny:
            - { pkg: github.com/tfhatch/tfhatch/runner, desc: imports go one way }
            - { pkg: github.com/tfhatch/tfhatch/steps, desc: imports go one way }
            - { pkg: github.com/tfhatch/tfhatch/tui, desc: imports go one way }
        adapters-apart:
          files: ["**/internal/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tfhatch/tfhatch/internal/checkout
            - github.com/tfhatch/tfhatch/internal/diag$
            - github.com/tfhatch/tfhatch/internal/secret
            - github.com/tfhatch/tfhatch/internal/shell
            - github.com/tfhatch/tfhatch/internal/stall
            - github.com/tfhatch/tfhatch/internal/subprocess
          deny:
            - { pkg: github.com/tfhatch/tfhatch/internal, desc: only steps and cmd join the adapters }
        charm:
          files: ["!**/tui/*.go"]
          deny:
            - { pkg: charm.land, desc: only tui draws }
        terraform:
          files: ["!**/internal/terraform/*.go"]
          deny:
            - { pkg: github.com/hashicorp/terraform-, desc: use internal/terraform }
            - { pkg: github.com/shirou/gopsutil, desc: use internal/terraform }
        hcl:
          files: ["!**/internal/project/*.go"]
          deny:
            - { pkg: github.com/hashicorp/hcl, desc: use internal/project }
            - { pkg: github.com/zclconf, desc: use internal/project }
        shell:
          files: ["!**/internal/shell/*.go"]
          deny:
            - { pkg: mvdan.cc/sh, desc: use internal/shell }
        docker:
          files: ["!**/internal/docker/*.go"]
          deny:
            - { pkg: github.com/docker/, desc: use internal/docker }
        registry:
          files: ["!**/internal/registry/*.go", "!**/internal/sandbox/*.go", "!**/e2e/awsfront/*.go"]
          deny:
            - { pkg: github.com/google/go-containerregistry, desc: use internal/registry }
        aws:
          files: ["!**/internal/aws/*.go", "!**/e2e/**"]
          deny:
            - { pkg: github.com/aws/, desc: use internal/aws }
        google:
          files: ["!**/internal/gcp/*.go", "!**/internal/sandbox/*.go"]
          deny:
            - { pkg: google.golang.org/api, desc: use internal/gcp }
            - { pkg: cloud.google.com, desc: use internal/gcp }
