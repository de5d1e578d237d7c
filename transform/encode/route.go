package encode

import (
	"stageload/shards"
	"stageload/stage/ledger"
	"stageload/transform/shape/funcs"
)

// Route is what becomes of a record.
type Route struct {
	IsRow      bool
	IsStderr   bool
	IsFiltered bool
	Reject     string // the reason, if it is one
	Shard      int
	Period     shards.Day // 0 if the tables are not partitioned
}

// RouteRecord encodes one record of a part's input again, from the parser's state before it.
func RouteRecord(part ledger.Part, env *funcs.Env, input int, line int64, state string, record []byte) (Route, error) {
	e, err := newEncoder(part, env)
	if err != nil {
		return Route{}, err
	}
	e.horizon = 0
	e.records.SetState(state)
	s := segment{input: input, firstLine: line, isUnicode: true}
	e.encodeRecord(&s, record, nil)
	if s.Rejects > 0 {
		return Route{Reject: s.Causes[0].Reason}, nil
	}
	if s.Rows == 0 {
		return Route{IsStderr: s.Stderr > 0, IsFiltered: s.Filtered > 0}, nil
	}
	return Route{IsRow: true, Shard: e.rows[0].shard, Period: e.periods.Period(e.text)}, nil
}
