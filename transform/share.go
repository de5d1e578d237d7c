package transform

import (
	"cmp"
	"math"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"stageload/stage/ledger"
	"stageload/transform/encode"
	"stageload/transform/filename"
)

// spareSpools is how many chunks a part may spool beside one for each shard: its rejects, and those being stored.
const spareSpools = 5

// capacity is what the parts that are staged side by side may take together.
type capacity struct {
	threads    int
	inputBytes int64 // of all the parts to be staged
	tmpBytes   int64
	openFiles  int64
	stageBytes int64
}

// newCapacity leaves half of the free space and of the limit on open files to others. What cannot
// be found out counts as none, so that the parts are staged one by one.
func (j *Job) newCapacity(parts []ledger.Part) capacity {
	c := capacity{threads: j.Threads, stageBytes: cmp.Or(j.MaxStageSize, math.MaxInt64) / 2}
	for _, part := range parts {
		c.inputBytes += part.Size()
	}
	var tmp unix.Statfs_t
	if unix.Statfs(cmp.Or(j.TmpDir, os.TempDir()), &tmp) == nil {
		c.tmpBytes = int64(tmp.Bavail * uint64(tmp.Bsize) / 2)
	}
	var files unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &files) == nil {
		c.openFiles = int64(files.Cur / 2)
	}
	return c
}

// slots returns how much of the capacity a part takes, of as many slots as there are threads. Plain
// text takes all, since one reader of it keeps all threads busy, and so does a piece, which needs
// the one before it.
func (c capacity) slots(part ledger.Part) int {
	if !hasCompressed(part) || part.Inputs[0].Piece.Number > 0 {
		return c.threads
	}
	portion := func(need, all int64) float64 { return float64(c.threads) * float64(need) / float64(max(all, 1)) }
	layout, staged := part.Batch.Spec.Layout, expectedSize(part)
	spools := int64(layout.Routing.Shards + spareSpools)
	spooled := min(staged, int64(float64(spools*part.Batch.ChunkSize)*expansion(part.Batch.Compression)))
	if part.Batch.IsSorted() {
		spooled += staged
	}
	const filesPerSpool = 2 // with its row hashes
	needed := max(portion(spooled, c.tmpBytes), portion(spools*filesPerSpool, c.openFiles), portion(staged, c.stageBytes))
	bySize := portion(part.Size(), c.inputBytes)
	return int(min(max(math.Ceil(needed), bySize, 1), float64(c.threads)))
}

func hasCompressed(part ledger.Part) bool {
	return slices.ContainsFunc(part.Inputs, func(in ledger.Input) bool { return filename.IsCompressed(in.URL) })
}

// share is what a part may use of a run.
type share struct {
	threads     int
	aheadMemory int64
	sortSpace   *encode.SortSpace
	turn        turn
}

// newShare returns the share of a part that has some slots. It gets a thread more than those, since
// a decompressor can feed two. Text that is read ahead and the sort each get half of its memory.
func (r *run) newShare(part ledger.Part, slots int) share {
	if !hasCompressed(part) {
		return share{threads: r.job.Threads, sortSpace: &r.sortSpace}
	}
	half := r.sortSpace.Memory / int64(r.job.Threads) * int64(slots) / 2
	return share{threads: min(slots+1, r.job.Threads), aheadMemory: half, sortSpace: &encode.SortSpace{Memory: half, TmpDir: r.job.TmpDir}}
}
