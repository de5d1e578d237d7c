// Package monitor tells whether a job that runs unattended is healthy. A [Watcher] follows each run, records its
// progress and success in the stage, and gathers its [Figures]. [Check] compares those records with the job's status.
package monitor
