version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign

  settings:
    # Which of our packages each may import; docs/architecture.md draws the same order. In lax mode the longest matching
    # prefix decides, and $ ends an exact name.
    depguard:
      rules:
        command:
          list-mode: lax
          files: ["${base-path}/cmd/**", "!$test"]
          allow: [stageload/cmd, stageload/loadinfile, stageload/transform, stageload/stage, stageload/shards]
          deny:
            - { pkg: stageload/, desc: "nothing imports scripts" }
        job:
          list-mode: lax
          files: ["${base-path}/cmd/stageload/job/**", "!$test"]
          allow: [stageload/cmd/stageload/job/]
          deny:
            - { pkg: stageload/cmd, desc: "job is a library, and knows no flags or output" }
            - { pkg: github.com/urfave/cli, desc: "job is a library" }
        job-adopt:
          list-mode: lax
          files: ["${base-path}/cmd/stageload/job/adopt/**", "!$test"]
          allow: [stageload/cmd/stageload/job/suggest]
          deny: [{ pkg: stageload/cmd, desc: "job imports adopt, which imports only suggest" }]
        job-parts:
          list-mode: lax
          files: ["${base-path}/cmd/stageload/job/status/**", "${base-path}/cmd/stageload/job/space/**", "${base-path}/cmd/stageload/job/suggest/**", "${base-path}/cmd/stageload/job/lines/**", "!$test"]
          deny:
            - { pkg: stageload/cmd, desc: "job imports lines, status, space and suggest, which import neither it nor each other" }
        config-draft:
          list-mode: lax
          files: ["${base-path}/cmd/stageload/config/draft/**", "!$test"]
          allow: [stageload/cmd/stageload/job/suggest]
          deny:
            - { pkg: stageload/cmd, desc: "draft writes what config and suggest give it" }
            - { pkg: github.com/urfave/cli, desc: "draft knows no flags" }
        config-terminal:
          list-mode: lax
          files: ["${base-path}/cmd/stageload/config/terminal/**", "!$test"]
          deny:
            - { pkg: stageload/cmd, desc: "config imports terminal, which knows no settings" }
        monitor:
          list-mode: lax
          files: ["${base-path}/cmd/stageload/monitor/**", "!$test"]
          allow: [stageload/cmd/stageload/job]
          deny:
            - { pkg: stageload/cmd, desc: "monitor builds on job, and knows no flags or output" }
        serve:
          list-mode: lax
          files: ["${base-path}/cmd/stageload/serve/**", "!$test"]
          deny:
            - { pkg: stageload/cmd/stageload/config, desc: "config imports serve" }
            - { pkg: github.com/urfave/cli, desc: "serve knows no flags" }
        report:
          list-mode: lax
          files: ["${base-path}/cmd/stageload/report/**", "!$test"]
          deny:
            - { pkg: stageload/cmd/stageload/config, desc: "config imports report" }
            - { pkg: stageload/cmd/stageload/serve, desc: "serve imports report" }
        loadinfile:
          list-mode: lax
          files: ["${base-path}/loadinfile/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile, stageload/stage$, stageload/stage/chunk, stageload/stage/clock, stageload/stage/extsort, stageload/stage/ledger$, stageload/stage/ledgercopy, stageload/stage/specs, stageload/stage/upkeep, stageload/shards]
          deny:
            - { pkg: stageload/, desc: "loadinfile imports only stage and shards" }
        loadinfile-inspect:
          list-mode: lax
          files: ["${base-path}/loadinfile/inspect/**", "!$test"]
          allow: [stageload/loadinfile/recovery, stageload/loadinfile/loss, stageload/loadinfile/target, stageload/loadinfile/markers, stageload/loadinfile/conn]
          deny: [{ pkg: stageload/loadinfile, desc: "inspect imports only the packages below it" }]
        loadinfile-preflight:
          list-mode: lax
          files: ["${base-path}/loadinfile/preflight/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/preflight, stageload/loadinfile/shadow, stageload/loadinfile/recovery, stageload/loadinfile/withdrawal, stageload/loadinfile/partition, stageload/loadinfile/index, stageload/loadinfile/upload, stageload/loadinfile/verify, stageload/loadinfile/readback, stageload/loadinfile/loss, stageload/loadinfile/target, stageload/loadinfile/schedule, stageload/loadinfile/throttle, stageload/loadinfile/markers, stageload/loadinfile/catalog, stageload/loadinfile/timezone, stageload/loadinfile/conn, stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: preflight imports only the packages below it }]
        loadinfile-withdrawal:
          list-mode: lax
          files: ["${base-path}/loadinfile/withdrawal/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/withdrawal, stageload/loadinfile/readback, stageload/loadinfile/loss, stageload/loadinfile/target, stageload/loadinfile/schedule, stageload/loadinfile/throttle, stageload/loadinfile/markers, stageload/loadinfile/catalog, stageload/loadinfile/timezone, stageload/loadinfile/conn, stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: withdrawal imports only the packages below it }]
        loadinfile-retention:
          list-mode: lax
          files: ["${base-path}/loadinfile/retention/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/retention, stageload/loadinfile/partition, stageload/loadinfile/index, stageload/loadinfile/upload, stageload/loadinfile/verify, stageload/loadinfile/readback, stageload/loadinfile/loss, stageload/loadinfile/target, stageload/loadinfile/schedule, stageload/loadinfile/throttle, stageload/loadinfile/markers, stageload/loadinfile/catalog, stageload/loadinfile/timezone, stageload/loadinfile/conn, stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: retention imports only the packages below it }]
        loadinfile-shadow:
          list-mode: lax
          files: ["${base-path}/loadinfile/shadow/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/loss, stageload/loadinfile/target, stageload/loadinfile/markers, stageload/loadinfile/catalog, stageload/loadinfile/timezone, stageload/loadinfile/conn]
          deny: [{ pkg: stageload/loadinfile, desc: shadow imports only the packages below it }]
        loadinfile-inputorder:
          list-mode: lax
          files: ["${base-path}/loadinfile/inputorder/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/loss, stageload/loadinfile/target, stageload/loadinfile/catalog, stageload/loadinfile/conn]
          deny: [{ pkg: stageload/loadinfile, desc: inputorder imports only the packages below it }]
        loadinfile-view:
          list-mode: lax
          files: ["${base-path}/loadinfile/view/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/target, stageload/loadinfile/catalog, stageload/loadinfile/conn]
          deny: [{ pkg: stageload/loadinfile, desc: view imports only the packages below it }]
        loadinfile-partition:
          list-mode: lax
          files: ["${base-path}/loadinfile/partition/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/partition, stageload/loadinfile/index, stageload/loadinfile/upload, stageload/loadinfile/verify, stageload/loadinfile/readback, stageload/loadinfile/loss, stageload/loadinfile/target, stageload/loadinfile/schedule, stageload/loadinfile/throttle, stageload/loadinfile/markers, stageload/loadinfile/catalog, stageload/loadinfile/timezone, stageload/loadinfile/conn, stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: partition imports only the packages below it }]
        loadinfile-index:
          list-mode: lax
          files: ["${base-path}/loadinfile/index/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/index, stageload/loadinfile/upload, stageload/loadinfile/verify, stageload/loadinfile/readback, stageload/loadinfile/loss, stageload/loadinfile/target, stageload/loadinfile/schedule, stageload/loadinfile/throttle, stageload/loadinfile/markers, stageload/loadinfile/catalog, stageload/loadinfile/timezone, stageload/loadinfile/conn, stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: index imports only the packages below it }]
        loadinfile-upload:
          list-mode: lax
          files: ["${base-path}/loadinfile/upload/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/upload, stageload/loadinfile/verify, stageload/loadinfile/readback, stageload/loadinfile/loss, stageload/loadinfile/target, stageload/loadinfile/schedule, stageload/loadinfile/throttle, stageload/loadinfile/markers, stageload/loadinfile/catalog, stageload/loadinfile/timezone, stageload/loadinfile/conn, stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: upload imports only the packages below it }]
        loadinfile-verify:
          list-mode: lax
          files: ["${base-path}/loadinfile/verify/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/verify, stageload/loadinfile/readback, stageload/loadinfile/loss, stageload/loadinfile/target, stageload/loadinfile/schedule, stageload/loadinfile/throttle, stageload/loadinfile/markers, stageload/loadinfile/catalog, stageload/loadinfile/timezone, stageload/loadinfile/conn, stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: verify imports only the packages below it }]
        loadinfile-readback:
          list-mode: lax
          files: ["${base-path}/loadinfile/readback/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/readback, stageload/loadinfile/loss, stageload/loadinfile/target, stageload/loadinfile/schedule, stageload/loadinfile/throttle, stageload/loadinfile/markers, stageload/loadinfile/catalog, stageload/loadinfile/timezone, stageload/loadinfile/conn, stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: readback imports only the packages below it }]
        loadinfile-recovery:
          list-mode: lax
          files: ["${base-path}/loadinfile/recovery/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/recovery, stageload/loadinfile/target, stageload/loadinfile/markers, stageload/loadinfile/catalog, stageload/loadinfile/conn]
          deny: [{ pkg: stageload/loadinfile, desc: recovery imports only the packages below it }]
        loadinfile-loss:
          list-mode: lax
          files: ["${base-path}/loadinfile/loss/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/loss, stageload/loadinfile/target, stageload/loadinfile/schedule, stageload/loadinfile/throttle, stageload/loadinfile/markers, stageload/loadinfile/catalog, stageload/loadinfile/timezone, stageload/loadinfile/conn, stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: loss imports only the packages below it }]
        loadinfile-target:
          list-mode: lax
          files: ["${base-path}/loadinfile/target/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/target, stageload/loadinfile/schedule, stageload/loadinfile/throttle, stageload/loadinfile/markers, stageload/loadinfile/catalog, stageload/loadinfile/timezone, stageload/loadinfile/conn, stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: target imports only the packages below it }]
        loadinfile-schedule:
          list-mode: lax
          files: ["${base-path}/loadinfile/schedule/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/schedule, stageload/loadinfile/throttle, stageload/loadinfile/markers, stageload/loadinfile/catalog, stageload/loadinfile/timezone, stageload/loadinfile/conn, stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: schedule imports only the packages below it }]
        loadinfile-throttle:
          list-mode: lax
          files: ["${base-path}/loadinfile/throttle/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/throttle, stageload/loadinfile/markers, stageload/loadinfile/catalog, stageload/loadinfile/timezone, stageload/loadinfile/conn, stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: throttle imports only the packages below it }]
        loadinfile-markers:
          list-mode: lax
          files: ["${base-path}/loadinfile/markers/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/markers, stageload/loadinfile/catalog, stageload/loadinfile/timezone, stageload/loadinfile/conn, stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: markers imports only the packages below it }]
        loadinfile-catalog:
          list-mode: lax
          files: ["${base-path}/loadinfile/catalog/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/catalog, stageload/loadinfile/timezone, stageload/loadinfile/conn, stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: catalog imports only the packages below it }]
        loadinfile-timezone:
          list-mode: lax
          files: ["${base-path}/loadinfile/timezone/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/timezone, stageload/loadinfile/conn, stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: timezone imports only the packages below it }]
        loadinfile-conn:
          list-mode: lax
          files: ["${base-path}/loadinfile/conn/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/conn, stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: conn imports only the packages below it }]
        loadinfile-login:
          list-mode: lax
          files: ["${base-path}/loadinfile/login/**", "!**/*test/**", "!$test"]
          allow: [stageload/loadinfile/login]
          deny: [{ pkg: stageload/loadinfile, desc: login imports only the packages below it }]
        transform:
          list-mode: lax
          files: ["${base-path}/transform/**", "!**/*test/**", "!$test"]
          allow: [stageload/transform, stageload/stage, stageload/shards]
          deny:
            - { pkg: stageload/, desc: "transform imports only stage and shards" }
            - { pkg: database/sql, desc: "transform never needs a database" }
        transform-withdraw:
          list-mode: lax
          files: ["${base-path}/transform/withdraw/**", "!$test"]
          allow: [stageload/transform/attempt, stageload/transform/encode, stageload/transform/source, stageload/transform/refresh, stageload/transform/plan, stageload/transform/filename, stageload/transform/logformat]
          deny: [{ pkg: stageload/transform, desc: "withdraw imports only the packages below it" }]
        transform-repair:
          list-mode: lax
          files: ["${base-path}/transform/repair/**", "!$test"]
          allow: [stageload/transform/encode, stageload/transform/source, stageload/transform/shape/funcs, stageload/transform/filename, stageload/transform/logformat]
          deny: [{ pkg: stageload/transform, desc: "repair imports only the packages below it" }]
        transform-attempt:
          list-mode: lax
          files: ["${base-path}/transform/attempt/**", "!$test"]
          allow: [stageload/transform/encode, stageload/transform/redact, stageload/transform/source, stageload/transform/plan, stageload/transform/filename, stageload/transform/shape/funcs, stageload/transform/logformat]
          deny: [{ pkg: stageload/transform, desc: "attempt imports only the packages below it" }]
        transform-retrace:
          list-mode: lax
          files: ["${base-path}/transform/retrace/**", "!**/*test/**", "!$test"]
          allow: [stageload/transform/encode, stageload/transform/source, stageload/transform/filename, stageload/transform/shape/funcs, stageload/transform/logformat]
          deny: [{ pkg: stageload/transform, desc: retrace imports only the packages below it }]
        transform-setup:
          list-mode: lax
          files: ["${base-path}/transform/setup/**", "!**/*test/**", "!$test"]
          allow: [stageload/transform/setup, stageload/transform/statement$, stageload/transform/mask, stageload/transform/redact, stageload/transform/encode, stageload/transform/source, stageload/transform/filename, stageload/transform/shape, stageload/transform/logformat, stageload/transform/pathfield, stageload/transform/convert, stageload/transform/jsonstring]
          deny: [{ pkg: stageload/transform, desc: setup imports only the packages below it }]
        transform-encode:
          list-mode: lax
          files: ["${base-path}/transform/encode/**", "!**/*test/**", "!$test"]
          allow: [stageload/transform/encode, stageload/transform/statement, stageload/transform/mask, stageload/transform/redact, stageload/transform/source, stageload/transform/filename, stageload/transform/shape, stageload/transform/logformat, stageload/transform/pathfield, stageload/transform/convert, stageload/transform/jsonstring]
          deny: [{ pkg: stageload/transform, desc: encode imports only the packages below it }]
        transform-mask:
          list-mode: lax
          files: ["${base-path}/transform/mask/**", "!**/*test/**", "!$test"]
          allow: [stageload/transform/mask/, stageload/transform/ascii, stageload/transform/jsonstring, stageload/transform/shape, stageload/transform/logformat$]
          deny: [{ pkg: stageload/transform, desc: mask imports only the packages below it }]
        transform-redact:
          list-mode: lax
          files: ["${base-path}/transform/redact/**", "!**/*test/**", "!$test"]
          allow: [stageload/transform/logformat$]
          deny: [{ pkg: stageload/transform, desc: redact imports only the packages below it }]
        transform-shape:
          list-mode: lax
          files: ["${base-path}/transform/shape/**", "!**/*test/**", "!$test"]
          allow: [stageload/transform/shape/, stageload/transform/logformat$, stageload/transform/convert]
          deny: [{ pkg: stageload/transform, desc: shape imports only the packages below it }]
        transform-funcs:
          list-mode: lax
          files: ["${base-path}/transform/shape/funcs/**", "!**/*test/**", "!$test"]
          allow: [stageload/transform/shape/funcs/]
          deny: [{ pkg: stageload/transform, desc: funcs imports only the packages below it }]
        transform-source:
          list-mode: lax
          files: ["${base-path}/transform/source/**", "!**/*test/**", "!$test"]
          allow: [stageload/transform/source, stageload/transform/plan, stageload/transform/filename, stageload/transform/logformat, stageload/transform/pathfield, stageload/transform/convert, stageload/transform/jsonstring]
          deny: [{ pkg: stageload/transform, desc: source imports only the packages below it }]
        transform-source-find:
          list-mode: lax
          files: ["${base-path}/transform/source/find/**", "!$test"]
          allow: [stageload/transform/filename]
          deny: [{ pkg: stageload/transform, desc: find imports only filename }]
        transform-source-streams:
          list-mode: lax
          files: ["${base-path}/transform/source/decompress/**", "${base-path}/transform/source/readahead/**", "!$test"]
          deny: [{ pkg: stageload/, desc: decompress and readahead import none of our other packages }]
        transform-plan:
          list-mode: lax
          files: ["${base-path}/transform/plan/**", "!**/*test/**", "!$test"]
          allow: [stageload/transform/plan, stageload/transform/filename, stageload/transform/logformat, stageload/transform/pathfield, stageload/transform/convert, stageload/transform/jsonstring]
          deny: [{ pkg: stageload/transform, desc: plan imports only the packages below it }]
        transform-refresh:
          list-mode: lax
          files: ["${base-path}/transform/refresh/**", "!**/*test/**", "!$test"]
          allow: [stageload/transform/filename]
          deny: [{ pkg: stageload/transform, desc: refresh imports only filename }]
        transform-late:
          list-mode: lax
          files: ["${base-path}/transform/late/**", "!$test"]
          allow: [stageload/transform/refresh]
          deny: [{ pkg: stageload/transform, desc: late imports only refresh }]
        transform-pathfield:
          list-mode: lax
          files: ["${base-path}/transform/pathfield/**", "${base-path}/transform/filename/**", "!$test"]
          deny: [{ pkg: stageload/transform, desc: pathfield and filename import nothing of transform }]
        transform-logformat:
          list-mode: lax
          files: ["${base-path}/transform/logformat/**", "!**/*test/**", "!$test"]
          allow: [stageload/transform/logformat, stageload/transform/statement$, stageload/transform/charset, stageload/transform/pathfield, stageload/transform/convert, stageload/transform/jsonstring]
          deny: [{ pkg: stageload/transform, desc: logformat imports only the packages below it }]
        transform-logformat-families:
          list-mode: lax
          files: ["${base-path}/transform/logformat/webserver/**", "${base-path}/transform/logformat/proxy/**", "${base-path}/transform/logformat/cloud/**", "${base-path}/transform/logformat/haproxy/**", "${base-path}/transform/logformat/aws/**", "${base-path}/transform/logformat/w3c/**", "${base-path}/transform/logformat/custom/**", "${base-path}/transform/logformat/formatlist/**", "${base-path}/transform/logformat/delimited/**", "${base-path}/transform/logformat/jsonlines/**", "${base-path}/transform/logformat/loaddata/**", "${base-path}/transform/logformat/unwrap/**", "!$test"]
          allow: [stageload/transform/logformat$, stageload/transform/logformat/accesslog, stageload/transform/logformat/jsonlog, stageload/transform/logformat/dialect, stageload/transform/logformat/tabular, stageload/transform/logformat/scan, stageload/transform/logformat/jsonscan]
          deny: [{ pkg: stageload/transform/logformat, desc: "a family of formats imports neither the registry nor another family" }]
        transform-logformat-jsonlog:
          list-mode: lax
          files: ["${base-path}/transform/logformat/jsonlog/**", "!$test"]
          allow: [stageload/transform/logformat$, stageload/transform/logformat/accesslog, stageload/transform/logformat/scan, stageload/transform/logformat/jsonscan]
          deny: [{ pkg: stageload/transform/logformat, desc: "what formats share imports no format" }]
        transform-logformat-shared:
          list-mode: lax
          files: ["${base-path}/transform/logformat/accesslog/**", "${base-path}/transform/logformat/foreign/**", "${base-path}/transform/logformat/tabular/**", "!$test"]
          allow: [stageload/transform/logformat$, stageload/transform/logformat/scan]
          deny: [{ pkg: stageload/transform/logformat, desc: "what formats share imports no format" }]
        transform-logformat-core:
          list-mode: lax
          files: ["${base-path}/transform/logformat/*.go", "${base-path}/transform/logformat/scan/**", "${base-path}/transform/logformat/jsonscan/**", "!$test"]
          deny: [{ pkg: stageload/transform/logformat, desc: "the core types and the scanners import no other package of logformat" }]
        transform-statement:
          list-mode: lax
          files: ["${base-path}/transform/statement/**", "!**/*test/**", "!$test"]
          allow: [stageload/transform/statement, stageload/transform/charset, stageload/transform/convert, stageload/transform/ascii]
          deny: [{ pkg: stageload/transform, desc: statement imports only the packages below it }]
        transform-convert:
          list-mode: lax
          files: ["${base-path}/transform/convert/**", "!**/*test/**", "!$test"]
          allow: [stageload/transform/convert, stageload/transform/ascii, stageload/transform/jsonstring]
          deny: [{ pkg: stageload/transform, desc: convert imports only the packages below it }]
        transform-ascii:
          list-mode: lax
          files: ["${base-path}/transform/ascii/**", "${base-path}/transform/charset/**", "!$test"]
          deny: [{ pkg: stageload/, desc: ascii and charset import none of our other packages }]
        transform-jsonstring:
          list-mode: lax
          files: ["${base-path}/transform/jsonstring/**", "!**/*test/**", "!$test"]
          allow: [stageload/transform/jsonstring]
          deny: [{ pkg: stageload/transform, desc: jsonstring imports only the packages below it }]
        stage:
          list-mode: lax
          files: ["${base-path}/stage/**", "!**/*test/**", "!$test"]
          allow: [stageload/stage, stageload/shards]
          deny:
            - { pkg: stageload/, desc: "stage imports only shards" }
        stage-ledger:
          list-mode: lax
          files: ["${base-path}/stage/ledger/**", "!$test"]
          allow: [stageload/stage/specs, stageload/stage/chunk, stageload/stage/fingerprint, stageload/stage/internal, stageload/stage/store$, stageload/shards]
          deny: [{ pkg: stageload/, desc: "the ledger knows nothing of summaries" }]
        stage-specs:
          list-mode: lax
          files: ["${base-path}/stage/specs/**", "!$test"]
          allow: [stageload/stage/chunk, stageload/shards]
          deny: [{ pkg: stageload/, desc: "specs knows nothing of the ledger" }]
        stage-activity:
          list-mode: lax
          files: ["${base-path}/stage/activity/**", "!$test"]
          allow: [stageload/stage/internal, stageload/stage/store$]
          deny:
            - { pkg: stageload/, desc: "activity knows nothing of the ledger" }
        stage-clock:
          list-mode: lax
          files: ["${base-path}/stage/clock/**", "!$test"]
          deny:
            - { pkg: stageload/, desc: "clock imports none of our other packages" }
        stage-fingerprint:
          list-mode: lax
          files: ["${base-path}/stage/fingerprint/**", "!$test"]
          allow: [stageload/stage/chunk]
          deny:
            - { pkg: stageload/, desc: "fingerprint knows nothing of the ledger" }
        stage-chunk:
          list-mode: lax
          files: ["${base-path}/stage/chunk/**", "${base-path}/stage/internal/**", "${base-path}/stage/extsort/**", "!$test"]
          allow: [stageload/stage/internal, stageload/stage/store$, stageload/shards]
          deny:
            - { pkg: stageload/, desc: "the chunk format knows nothing of the ledger" }
        stage-store:
          list-mode: lax
          files: ["${base-path}/stage/store/**", "!**/*test/**", "!$test"]
          allow: [stageload/stage/store]
          deny:
            - { pkg: stageload/, desc: "the stores import none of our other packages" }
        shards:
          list-mode: lax
          files: ["${base-path}/shards/**", "!$test"]
          allow: [stageload/shards/rule]
          deny:
            - { pkg: stageload/, desc: "shards imports only rule, which imports none of our other packages" }
            - { pkg: database/sql, desc: "shards does no I/O" }
            - { pkg: net$, desc: "shards does no I/O" }
            - { pkg: os$, desc: "shards does no I/O" }
        test-servers:
          list-mode: lax
          files: ["**/mysqltest/**", "**/storetest/**", "${base-path}/scripts/servertest/**", "!$test"]
          allow: [stageload/scripts/servertest, stageload/stage/store$]
          deny:
            - { pkg: stageload/, desc: "the servers for tests know only servertest and the store's interface" }
    nolintlint:
      require-explanation: true
      require-specific: true

  exclusions:
    rules:
      - linters: [errcheck]
        text: 'Error return value of `(.*\.Close|fmt\.Fprint.*)` is not checked'
      # Only a bare io.EOF is a clean end; a wrapped one is a lost connection.
      - linters: [errorlint]
        source: '(==|!=) io\.EOF\b'
      # Tables of cases have inputs with spaces around them on purpose.
      - linters: [gocritic]
        path: _test\.go$
        text: 'mapKey: suspicious whitespace'
      # The log formats and HTTP spell it so.
      - linters: [misspell]
        text: '(?i)`referer`'

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [stageload]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
