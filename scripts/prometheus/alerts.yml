# Alerts on what stageload --metrics-file writes, for a job that runs every five minutes.
# For a rarer job, or one whose runs are long, raise the times. See docs/monitoring.md.
groups:
  - name: stageload
    rules:
      - alert: StageloadStalled
        # The second half is for a job that has never succeeded.
        expr: |
          time() - min by (instance, file) (stageload_last_success_timestamp_seconds) > 15 * 60
          or count by (instance, file) (stageload_last_run_exit_code unless stageload_last_success_timestamp_seconds)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No run has succeeded lately. See that the timer is on, and run stageload status --check.

      - alert: StageloadNeedsPerson
        # Exit 1 and signals are usually transient, and StageloadStalled fires if they last.
        expr: max by (instance, file) (stageload_last_run_exit_code >= 2 <= 4)
        labels: {severity: critical}
        annotations:
          summary: The last run ended with exit code {{ $value }}. Its log has the cause and the next step.

      - alert: StageloadInputsSetAside
        expr: stageload_inputs_set_aside > 0
        labels: {severity: warning}
        annotations:
          summary: Some inputs are not being loaded. stageload status --check names them.

      - alert: StageloadBacklog
        expr: stageload_backlog_rows > 0 or stageload_backlog_parts > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Runs keep leaving work undone. stageload status shows which tables are behind.

      - alert: StageloadRejectsLines
        # Transform sets an input aside at 1%.
        expr: |
          delta(stageload_rejected_lines[1h]) > 10
          and delta(stageload_rejected_lines[1h]) > 0.001 * delta(stageload_staged_rows[1h])
        labels: {severity: warning}
        annotations:
          summary: Over 0.1% of the last hour's lines were rejected. stageload rejects shows why.

      - alert: StageloadNoNewRows
        # Remove this rule if the log may be quiet for so long.
        expr: time() - min by (instance, file) (stageload_newest_row_timestamp_seconds) > 6 * 3600
        labels: {severity: warning}
        annotations:
          summary: The newest row is over six hours old. See that the job's inputs still match the logs.

      - alert: StageloadMetricsGone
        expr: |
          count by (instance, file) (max_over_time(stageload_last_run_timestamp_seconds[1d]))
          unless count by (instance, file) (stageload_last_run_timestamp_seconds)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A job's metrics have vanished, so its other alerts cannot fire. Look at node_exporter and the file.
