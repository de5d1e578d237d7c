# Run with: promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 5m
tests:
  - name: a timer that stops, and a job that never succeeds
    interval: 5m
    input_series:
      - series: 'stageload_last_success_timestamp_seconds{file="quiet", phase="load"}'
        values: '0+300x12'
      - series: 'stageload_last_success_timestamp_seconds{file="stopped", phase="load"}'
        values: '0+300x12'
      - series: 'stageload_last_success_timestamp_seconds{file="stopped", phase="transform"}'
        values: '0+0x12'
      - series: 'stageload_last_run_exit_code{file="quiet", phase="load"}'
        values: '0+0x12'
      - series: 'stageload_last_run_exit_code{file="new", phase="load"}'
        values: '1+0x12'
    alert_rule_test:
      - {eval_time: 5m, alertname: StageloadStalled, exp_alerts: []}
      - eval_time: 15m
        alertname: StageloadStalled
        exp_alerts:
          - exp_labels: {severity: critical, file: new}
            exp_annotations:
              summary: No run has succeeded lately. See that the timer is on, and run stageload status --check.
      - eval_time: 40m
        alertname: StageloadStalled
        exp_alerts:
          - exp_labels: {severity: critical, file: new}
            exp_annotations:
              summary: No run has succeeded lately. See that the timer is on, and run stageload status --check.
          - exp_labels: {severity: critical, file: stopped}
            exp_annotations:
              summary: No run has succeeded lately. See that the timer is on, and run stageload status --check.

  - name: exit codes
    interval: 5m
    input_series:
      - series: 'stageload_last_run_exit_code{file="web", phase="load"}'
        values: '0 1 143 3'
    alert_rule_test:
      - {eval_time: 5m, alertname: StageloadNeedsPerson, exp_alerts: []}
      - {eval_time: 10m, alertname: StageloadNeedsPerson, exp_alerts: []}
      - eval_time: 15m
        alertname: StageloadNeedsPerson
        exp_alerts:
          - exp_labels: {severity: critical, file: web}
            exp_annotations:
              summary: The last run ended with exit code 3. Its log has the cause and the next step.

  - name: an input is set aside
    interval: 5m
    input_series:
      - series: 'stageload_inputs_set_aside{file="web"}'
        values: '0 1'
    alert_rule_test:
      - {eval_time: 0m, alertname: StageloadInputsSetAside, exp_alerts: []}
      - eval_time: 5m
        alertname: StageloadInputsSetAside
        exp_alerts:
          - exp_labels: {severity: warning, file: web}
            exp_annotations:
              summary: Some inputs are not being loaded. stageload status --check names them.

  - name: a backlog that passes, and two that stay
    interval: 5m
    input_series:
      - series: 'stageload_backlog_rows{file="passes"}'
        values: '9 9 0+0x10'
      - series: 'stageload_backlog_rows{file="rows"}'
        values: '9+0x12'
      - series: 'stageload_backlog_parts{file="parts"}'
        values: '1+0x12'
    alert_rule_test:
      - {eval_time: 25m, alertname: StageloadBacklog, exp_alerts: []}
      - eval_time: 35m
        alertname: StageloadBacklog
        exp_alerts:
          - exp_labels: {severity: warning, file: rows}
            exp_annotations:
              summary: Runs keep leaving work undone. stageload status shows which tables are behind.
          - exp_labels: {severity: warning, file: parts}
            exp_annotations:
              summary: Runs keep leaving work undone. stageload status shows which tables are behind.

  - name: rejects count against the rows
    interval: 5m
    input_series:
      - series: 'stageload_rejected_lines{file="busy"}'
        values: '0+5x12'
      - series: 'stageload_staged_rows{file="busy"}'
        values: '0+100000x12'
      - series: 'stageload_rejected_lines{file="web"}'
        values: '0+5x12'
      - series: 'stageload_staged_rows{file="web"}'
        values: '0+1000x12'
    alert_rule_test:
      - eval_time: 1h
        alertname: StageloadRejectsLines
        exp_alerts:
          - exp_labels: {severity: warning, file: web}
            exp_annotations:
              summary: Over 0.1% of the last hour's lines were rejected. stageload rejects shows why.

  - name: rows stop coming
    interval: 5m
    input_series:
      - series: 'stageload_newest_row_timestamp_seconds{file="busy", phase="load"}'
        values: '0+300x80'
      - series: 'stageload_newest_row_timestamp_seconds{file="web", phase="load"}'
        values: '0+0x80'
    alert_rule_test:
      - {eval_time: 5h, alertname: StageloadNoNewRows, exp_alerts: []}
      - eval_time: 390m
        alertname: StageloadNoNewRows
        exp_alerts:
          - exp_labels: {severity: warning, file: web}
            exp_annotations:
              summary: The newest row is over six hours old. See that the job's inputs still match the logs.

  - name: a metrics file vanishes
    interval: 5m
    input_series:
      - series: 'stageload_last_run_timestamp_seconds{file="stays", phase="load"}'
        values: '0+300x12'
      - series: 'stageload_last_run_timestamp_seconds{file="web", phase="load"}'
        values: '0 300 stale'
    alert_rule_test:
      - {eval_time: 15m, alertname: StageloadMetricsGone, exp_alerts: []}
      - eval_time: 40m
        alertname: StageloadMetricsGone
        exp_alerts:
          - exp_labels: {severity: warning, file: web}
            exp_annotations:
              summary: A job's metrics have vanished, so its other alerts cannot fire. Look at node_exporter and the file.
