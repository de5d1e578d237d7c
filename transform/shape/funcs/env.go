package funcs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"stageload/stage/specs"
	"stageload/transform/shape/funcs/geoip"
	"stageload/transform/shape/funcs/pseudonym"
	"stageload/transform/shape/funcs/useragent"
)

var errNoKey = errors.New("it needs a key; name the key's file with --hmac-key-file")

// Env is the key and the databases that one batch's functions read. Goroutines may share it.
type Env struct {
	// Resources are their fingerprints.
	Resources specs.Resources

	key           *pseudonym.Key
	country, city *geoip.Column[string]
	asn           *geoip.Column[uint32]
}

// Files are the key and the databases that a command names. Each is read once, when a function first
// needs it, so that it does not matter what becomes of the file after that. Goroutines may share them.
type Files struct {
	KeyPath       string
	DatabasePaths []string

	mu            sync.Mutex
	key           *pseudonym.Key
	fingerprints  map[string]string // of the key, by stage
	databases     []*geoip.Database
	country, city []*geoip.Column[string]
	asn           []*geoip.Column[uint32]
}

// Env returns what some functions need in a stage. Of several databases that a function could read,
// it takes the wanted one, or else the first.
func (f *Files) Env(functions []string, stageID string, wanted specs.Resources) (*Env, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	env := &Env{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(functions))) {
		var err error
		switch name {
		case hmacName:
			err = f.addKey(env, stageID)
		case countryName:
			err = findColumns(f, &f.country, geoip.Country, "GeoLite2-Country or GeoLite2-City")
			env.country = choose(env, name, f.country, wanted)
		case cityName:
			err = findColumns(f, &f.city, geoip.City, "GeoLite2-City")
			env.city = choose(env, name, f.city, wanted)
		case asnName:
			err = findColumns(f, &f.asn, geoip.ASN, "GeoLite2-ASN")
			env.asn = choose(env, name, f.asn, wanted)
		case browserName, osName, isBotName:
			env.Resources.AgentRules = useragent.Fingerprint()
		}
		if err != nil {
			return nil, fmt.Errorf("%s(): %w", name, err)
		}
	}
	return env, nil
}

func (f *Files) addKey(env *Env, stageID string) (err error) {
	if f.KeyPath == "" {
		return errNoKey
	}
	if f.key == nil {
		if f.key, err = pseudonym.ReadKey(f.KeyPath); err != nil {
			return fmt.Errorf("--hmac-key-file: %w", err)
		}
		f.fingerprints = map[string]string{}
	}
	if f.fingerprints[stageID] == "" {
		f.fingerprints[stageID], err = f.key.Fingerprint(stageID)
	}
	env.key, env.Resources.Key = f.key, f.fingerprints[stageID]
	return err
}

func (f *Files) openDatabases() error {
	for _, path := range f.DatabasePaths[len(f.databases):] {
		d, err := geoip.Open(path)
		if err != nil {
			return fmt.Errorf("--geoip: %w", err)
		}
		f.databases = append(f.databases, d)
	}
	return nil
}

// findColumns finds a field in the databases, unless that is done. At least one must have it.
func findColumns[T geoip.Value](f *Files, columns *[]*geoip.Column[T], field geoip.Field, example string) error {
	if err := f.openDatabases(); err != nil || *columns != nil {
		return err
	}
	var types []string
	for _, d := range f.databases {
		types = append(types, d.Type)
		if column := geoip.FindColumn[T](d, field); column != nil {
			*columns = append(*columns, column)
		}
	}
	switch {
	case types == nil:
		return fmt.Errorf("it needs a database; name a file such as %s with --geoip", example)
	case *columns == nil:
		return fmt.Errorf("its values are in none of the databases %q; name a file such as %s with another --geoip", types, example)
	default:
		return nil
	}
}

// choose returns the column for a function, if there is any, and adds its database to the env's resources.
func choose[T geoip.Value](env *Env, function string, columns []*geoip.Column[T], wanted specs.Resources) *geoip.Column[T] {
	if columns == nil {
		return nil
	}
	at := slices.IndexFunc(columns, func(c *geoip.Column[T]) bool { return c.Database.SHA256 == wanted.Database(function).SHA256 })
	column := columns[max(at, 0)]
	d := column.Database
	env.Resources.Databases = append(env.Resources.Databases, specs.GeoDatabase{Function: function, Type: d.Type, Built: d.Built.Format(time.DateOnly), SHA256: d.SHA256})
	return column
}

// ChangedSince returns an error that names what the env has otherwise than a batch had, and how to
// give that again. It is nil if nothing has changed.
func (e *Env) ChangedSince(was specs.Resources) error {
	var key, database, rules error
	now := e.Resources
	if now.Key != "" && now.Key != was.Key {
		key = fmt.Errorf("the key of hmac() has changed from %s to %s; give the earlier key with --hmac-key-file", was.Key, now.Key)
	}
	for _, d := range now.Databases {
		if old := was.Database(d.Function); old != d {
			database = fmt.Errorf("the database of %s() has changed from %s to %s; add the earlier file with --geoip", d.Function, old, d)
		}
	}
	if now.AgentRules != was.AgentRules {
		rules = fmt.Errorf("the rules for user agents have changed from %s to %s; use the version of stageload that planned the batch", was.AgentRules, now.AgentRules)
	}
	return cmp.Or(key, database, rules)
}

// ErrResources marks a batch whose functions cannot have the key, the databases or the rules that they had.
var ErrResources = errors.New("its functions cannot run as planned")
