// Package adopt fits a job's settings to a table that exists, and to a LOAD DATA statement. It reads the table's
// definition and samples the inputs, and package suggest works out the columns from those. It changes no stage or database.
package adopt

import (
	"stageload/loadinfile"
	"stageload/transform"
)

// Job is as much of a job as decides its columns.
type Job struct {
	Transform *transform.Job
	Load      loadinfile.Options
}
