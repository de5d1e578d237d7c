# A job that keeps 30 days of logs and needs no lasting storage: each pod recovers the stage from MySQL, and then runs.
# Set the image and the job file, and apply the step "first" before the step "hourly": see docs/at-scale.md.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: stageload-cron
      labels: {app: stageload-cron, step: first}
    data:
      job.yaml: |
        inputs: s3://bucket/logs/
        stage: /tmp/stage
        partition-by: day
        keep: 30d
        clean: true

  # Until one run has loaded something, there is nothing to recover.
  - apiVersion: batch/v1
    kind: Job
    metadata:
      name: stageload-first
      labels: {app: stageload-cron, step: first}
    spec:
      completions: 1
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          volumes: &volumes
            - {name: job, configMap: {name: stageload-cron}}
            - {name: tmp, emptyDir: {}}
          containers:
            - &run
              name: run
              image: &image registry.example.com/stageload:1
              args: [run]
              env: &env
                - {name: STAGELOAD_CONFIG, value: /etc/stageload/job.yaml}
                - name: STAGELOAD_DSN
                  valueFrom: {secretKeyRef: {name: stageload-mysql, key: dsn}}
              envFrom:
                - secretRef: {name: stageload-store, optional: true}
              volumeMounts: &mounts
                - {name: job, mountPath: /etc/stageload}
                - {name: tmp, mountPath: /tmp}

  - apiVersion: batch/v1
    kind: CronJob
    metadata:
      name: stageload
      labels: {app: stageload-cron, step: hourly}
    spec:
      schedule: "0 * * * *"
      concurrencyPolicy: Forbid # two pods would each go on from their own copy of the stage
      jobTemplate:
        spec:
          completions: 1
          backoffLimit: 0 # the next hour's pod finishes the work
          template:
            spec:
              restartPolicy: Never
              volumes: *volumes
              initContainers:
                - {name: recover, image: *image, args: [recover], env: *env, volumeMounts: *mounts}
              containers: [*run]
