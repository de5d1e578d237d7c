// Package loadinfile loads a stage's chunks into MySQL, each exactly once, and then builds the
// tables' secondary indexes.
//
// A [Loader] checks the databases (package preflight), creates and claims the tables (prepare.go),
// and queues them (queue.go). Each table goes through its steps (table.go, step.go), and each of
// its chunks is one transaction that holds the rows and their marker (chunk.go).
//
// [WithdrawLost] only reads the databases, and [Clean] changes nothing there but to fold markers.
package loadinfile
