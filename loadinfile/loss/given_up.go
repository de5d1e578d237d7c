package loss

import (
	"slices"

	"stageload/loadinfile/target"
	"stageload/stage"
)

// GivenUpChunk is a chunk whose rows a table does without, since the user has given them up.
type GivenUpChunk struct {
	Table string `json:"table"`
	Chunk int64  `json:"chunk"`
	Rows  int64  `json:"rows"`
	// Places are the lines that the rows are among.
	Places []target.Location `json:"places"`
}

// DescribeGivenUp names the input lines of a chunk of which some rows are given up.
func DescribeGivenUp(t *target.Table, chunk stage.TableChunk, rows int64) GivenUpChunk {
	return GivenUpChunk{Table: t.Label, Chunk: chunk.Number, Rows: rows, Places: target.Locate(chunk.Manifest, target.IDRange{First: chunk.FirstID, Last: chunk.LastID})}
}

// DescribeGone is DescribeGivenUp for the rows of some inputs alone.
func DescribeGone(t *target.Table, chunk stage.TableChunk, rows int64, files []int) GivenUpChunk {
	described := DescribeGivenUp(t, chunk, rows)
	described.Places = slices.DeleteFunc(described.Places, func(l target.Location) bool {
		return !slices.ContainsFunc(files, func(file int) bool { return chunk.Manifest.Input(file).URL == l.Input })
	})
	return described
}
