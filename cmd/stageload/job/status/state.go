package status

import "stageload/loadinfile/inspect"

// State is a table's status in one word.
type State string

// The states of a table.
const (
	Done      State = "done"
	Loading   State = "loading"
	Indexing  State = "indexing"
	Waiting   State = "waiting"   // for a load of its chunks, or to delete withdrawn rows
	Unindexed State = "unindexed" // for a load to build its indexes
	Unswapped State = "unswapped" // its shadow is whole, or the swap is not finished
	Expiring  State = "expiring"  // it waits for a load to drop partitions
	Failed    State = "failed"
	Emptied   State = "emptied"
	Short     State = "incomplete" // it has lost its newest rows
	Diverged  State = "diverged"   // from the stage
	Taken     State = "taken"      // by another stage
)

func stateOf(t inspect.TableStatus) State {
	behind, unindexed := t.Unloaded > 0 || t.AwaitsDeletion, len(t.MissingIndexes)+len(t.Sides) > 0
	switch {
	case t.Lost && t.Empty:
		return Emptied
	case t.Lost:
		return Short
	case t.Diverged:
		return Diverged
	case t.Refusal != "":
		return Taken
	case t.Running && behind:
		return Loading
	case t.Running && unindexed:
		return Indexing
	case len(t.Failures) > 0:
		return Failed
	case behind:
		return Waiting
	case unindexed:
		return Unindexed
	case t.AwaitsSwap || t.AwaitsFinish:
		return Unswapped
	case t.Expiring:
		return Expiring
	default:
		return Done
	}
}
