// Package geoip looks addresses up in the user's databases of MaxMind's format.
package geoip

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/netip"
	"os"
	"time"

	"github.com/oschwald/maxminddb-golang/v2"
)

const (
	// probedNetworks is how many of a database's first networks may show that it has a field.
	probedNetworks = 20_000
	// cachedRecords bounds the values that a Finder remembers.
	cachedRecords = 1 << 14
)

// Field lists the paths at which databases keep one kind of value in their records.
type Field [][]any

// The fields, first as MaxMind and DB-IP keep them, and then as other databases do.
var (
	Country = Field{{"country", "iso_code"}, {"country_code"}}
	City    = Field{{"city", "names", "en"}, {"city"}}
	ASN     = Field{{"autonomous_system_number"}, {"traits", "autonomous_system_number"}}
)

// Value is the type of a field's values.
type Value interface{ string | uint32 }

// Database is a file as it was when it was opened.
type Database struct {
	Type   string
	Built  time.Time
	SHA256 string

	reader *maxminddb.Reader
}

// Open reads a whole file into memory. A mapped file would change under a run if it were overwritten.
func Open(path string) (*Database, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	reader, err := maxminddb.OpenBytes(data)
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole .mmdb file (%w); unpack it, or fetch it again", path, err)
	}
	sum := sha256.Sum256(data)
	return &Database{Type: reader.Metadata.DatabaseType, Built: reader.Metadata.BuildTime().UTC(), SHA256: hex.EncodeToString(sum[:]), reader: reader}, nil
}

// Column is a field of one database.
type Column[T Value] struct {
	Database *Database
	path     []any
}

// FindColumn returns a database's field, or nil if it has none. It goes by the records, since
// makers name their databases' types as they like.
func FindColumn[T Value](d *Database, field Field) *Column[T] {
	probed := 0
	for record := range d.reader.Networks() {
		for _, path := range field {
			var value, none T
			if record.DecodePath(&value, path...) == nil && value != none {
				return &Column[T]{Database: d, path: path}
			}
		}
		probed++
		if probed == probedNetworks {
			break
		}
	}
	return nil
}

// Finder looks up a column's values on one goroutine.
type Finder[T Value] struct {
	column *Column[T]
	values map[uintptr]T // by the offset of their record
}

// NewFinder returns a finder for the column.
func (c *Column[T]) NewFinder() *Finder[T] { return &Finder[T]{column: c, values: map[uintptr]T{}} }

// Find returns the value for an address, which is zero if the database has none.
func (f *Finder[T]) Find(addr netip.Addr) (value T, err error) {
	reader := f.column.Database.reader
	addr = addr.Unmap()
	if addr.Is6() && reader.Metadata.IPVersion == 4 {
		return value, nil
	}
	record := reader.Lookup(addr)
	if !record.Found() {
		return value, record.Err()
	}
	if value, isKnown := f.values[record.Offset()]; isKnown {
		return value, nil
	}
	return f.decode(record)
}

func (f *Finder[T]) decode(record maxminddb.Result) (value T, err error) {
	if err := record.DecodePath(&value, f.column.path...); err != nil {
		return value, err
	}
	if len(f.values) == cachedRecords {
		clear(f.values)
	}
	f.values[record.Offset()] = value
	return value, nil
}
