// Package recovery keeps a copy of the stage's ledger in each database, and finds and reads such
// copies when a stage is lost. A [Recorder] writes them during a load, and [Recover] reads them.
package recovery
