// Package lines shows single lines of the inputs: those that gave no row, and the one that a row came from. It joins
// what the stage knows of a line to what the tables do, and leaves out the text that a job masks.
package lines

import (
	"stageload/loadinfile/conn"
	"stageload/stage/specs"
	"stageload/transform/retrace"
)

// Viewer shows the lines of one stage.
type Viewer struct {
	// Files are the stage and its inputs.
	Files *retrace.Files
	Spec  specs.Spec
	// Databases, if there are any, have the rows that the servers took or refused.
	Databases []*conn.Database
	// Unmasked shows what the stage's columns mask.
	Unmasked bool
}
