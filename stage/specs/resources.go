package specs

import (
	"fmt"
	"slices"
)

// Resources are the fingerprints of what a batch's functions read besides the lines.
type Resources struct {
	// Key stands for the key of hmac. Later batches keep it even if they do not call hmac.
	Key       string        `json:"hmac_key,omitempty"`
	Databases []GeoDatabase `json:"geoip,omitempty"`
	// AgentRules stands for the rules by which user agents are read.
	AgentRules string `json:"agent_rules,omitempty"`
}

// GeoDatabase is the file that a function looks addresses up in.
type GeoDatabase struct {
	Function string `json:"function"`
	Type     string `json:"type"`
	Built    string `json:"built"` // a date
	SHA256   string `json:"sha256"`
}

func (d GeoDatabase) String() string {
	return fmt.Sprintf("%q of %s (SHA-256 %.12s)", d.Type, d.Built, d.SHA256)
}

// Database returns the database of a function, or zero.
func (r Resources) Database(function string) GeoDatabase {
	if at := slices.IndexFunc(r.Databases, func(d GeoDatabase) bool { return d.Function == function }); at >= 0 {
		return r.Databases[at]
	}
	return GeoDatabase{}
}
