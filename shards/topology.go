package shards

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stageload/shards/rule"
)

// Topology says how the shards lie in their databases, which count from 0 in the order of --dsn.
// If it is zero, any number of databases each take a contiguous run.
type Topology struct {
	// Template names the tables.
	Template  string `json:"template,omitempty"`
	Databases int    `json:"databases,omitempty"`
	// Map has each shard's database.
	Map []int `json:"map,omitempty"`
	// By, Rule and Params choose a row's database, as those of Routing then choose its table.
	By     string      `json:"by,omitempty"`
	Rule   string      `json:"rule,omitempty"`
	Params rule.Params `json:"params,omitzero"`
}

func (t Topology) choice() choice { return choice{"database", t.By, t.Rule, t.Params} }

func (t Topology) hasRule() bool { return t.By+t.Rule != "" || len(t.Params.Given()) > 0 }

func (t Topology) over(was Topology) Topology {
	t.Template, t.Databases = cmp.Or(t.Template, was.Template), cmp.Or(t.Databases, was.Databases)
	if t.Map == nil {
		t.Map = was.Map
	}
	if t.hasRule() || was.hasRule() {
		t.By, t.Rule, t.Params = t.choice().over(was.choice())
	}
	return t
}

// ParseMap reads the number of each shard's database, separated by commas.
func ParseMap(text string) (databases []int, err error) {
	for item := range strings.SplitSeq(text, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(item))
		if err != nil || n < 0 || n >= MaxShards {
			return nil, fmt.Errorf("%q is not a database's number; give one for each shard, counted from 0, like 0,1,0,1", item)
		}
		databases = append(databases, n)
	}
	return databases, nil
}

func formatMap(databases []int) string {
	items := make([]string, len(databases))
	for shard, database := range databases {
		items[shard] = strconv.Itoa(database)
	}
	return strings.Join(items, ",")
}

// Databases returns how many databases there must be, or 0 if any number up to Shards will do.
func (r Routing) Databases() int {
	t := r.Topology
	switch {
	case t.Databases > 0:
		return t.Databases
	case len(t.Map) > 0:
		return slices.Max(t.Map) + 1
	case t.Template != "" && !t.hasField(shardField) && !t.hasField(localField):
		return r.Shards // only its database tells one table from another
	default:
		return 0
	}
}

// Database returns which of n databases holds a shard.
func (l Layout) Database(shard, n int) int {
	if shard < len(l.Routing.Topology.Map) {
		return l.Routing.Topology.Map[shard]
	}
	return shard * n / l.Routing.Shards
}

// CheckDatabases reports why the shards cannot lie in n databases.
func (l Layout) CheckDatabases(n int) error {
	want := l.Routing.Databases()
	switch {
	case n < want && l.repeatsNames():
		return fmt.Errorf("%d --dsn would put two shards into one table: %s are in %d databases; give a --dsn for each", n, l.TableRange(), want)
	case want > 0 && n != want:
		return fmt.Errorf("there are %d --dsn, and the shards are laid out in %d databases; give one for each, in order", n, want)
	case n > l.Routing.Shards:
		return fmt.Errorf("there are %d --dsn for %d --shards; each database needs a table", n, l.Routing.Shards)
	}
	return nil
}

func (l Layout) checkTopology() error {
	t, shards, databases := l.Routing.Topology, l.Routing.Shards, l.Routing.Databases()
	switch {
	case t.hasRule() && t.By == "":
		return errors.New("a rule for the database needs --database-by, the column that it goes by")
	case t.hasRule() && len(t.Map) > 0:
		return errors.New("give only one of --database-by and --database-map")
	case t.hasRule() && t.Databases == 0:
		return errors.New("--database-by needs --databases, the number that its rule chooses among")
	case t.hasRule() && shards%databases != 0:
		return fmt.Errorf("--shards counts the tables of all databases, so with --database-by it must be a multiple of --databases %d", databases)
	case len(t.Map) > 0 && len(t.Map) != shards:
		return fmt.Errorf("--database-map has %d numbers for %d --shards; give one for each shard", len(t.Map), shards)
	case len(t.Map) > 0 && (slices.Min(t.Map) < 0 || slices.Max(t.Map) >= databases):
		return fmt.Errorf("--database-map names a database that is not among the %d of --databases; they count from 0", databases)
	case databases > shards:
		return fmt.Errorf("there are %d databases for %d --shards; each database needs a table", databases, shards)
	}
	for database := range min(databases, len(t.Map)) {
		if !slices.Contains(t.Map, database) {
			return fmt.Errorf("--database-map gives database %d no shard; they count from 0, and each needs a table", database)
		}
	}
	return nil
}
