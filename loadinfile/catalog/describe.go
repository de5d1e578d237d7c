package catalog

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/timezone"
	"stageload/shards"
	"stageload/stage/specs"
)

// Description is an existing table, as a job file needs to know it.
type Description struct {
	// Info is nil if there is no such table that User may see.
	Info *Table
	User string

	Columns    []DescribedColumn
	PrimaryKey []string
	// Zone is the server's time zone. It is "" if that is UTC or has no name, or if stageload made the table.
	Zone string
}

// Column returns the column of a name, or nil.
func (d Description) Column(name string) *DescribedColumn {
	if at := slices.IndexFunc(d.Columns, func(c DescribedColumn) bool { return strings.EqualFold(c.Name, name) }); at >= 0 {
		return &d.Columns[at]
	}
	return nil
}

// DescribedColumn is a column of an existing table. It has no type if Obstacle is set.
type DescribedColumn struct {
	shards.Column
	AutoIncrement, Generated bool
	// Required says that a row cannot do without a value for the column.
	Required bool
	// Invisible says that the column has no place in a row that names no columns.
	Invisible bool
	// SwapsUUID says that the column's default is a UUID with its time first.
	SwapsUUID bool
	// Obstacle says why the column takes no staged values, or is "". Fix says how it could, if it can.
	Obstacle, Fix string
}

// Describe reads a table's definition. It changes nothing.
func Describe(ctx context.Context, db *conn.Database, table string) (Description, error) {
	s, err := db.Connect(ctx)
	if err != nil {
		return Description{}, db.ExplainConnect(err)
	}
	defer s.Close()
	info, err := ReadTable(ctx, s, table)
	if err == nil && info != nil && s.MariaDB {
		err = findJSON(ctx, s, table, info)
	}
	if err != nil {
		return Description{}, db.Locate(err)
	}
	if info == nil {
		return Description{User: s.User}, nil
	}
	d := Description{Info: info, User: s.User, PrimaryKey: info.PrimaryKey}
	for _, c := range info.Columns {
		d.Columns = append(d.Columns, c.Describe())
	}
	if info.IsOurs() {
		return d, nil
	}
	zone, err := timezone.OfServer(ctx, s)
	if zone != specs.UTC && zone != specs.ServerZone {
		d.Zone = zone
	}
	return d, db.Locate(err)
}

// RefuseToCreate is the refusal of --no-create, given what a database lacks.
func RefuseToCreate(db *conn.Database, problem string) error {
	return db.Refuse(problem + " that this user may see, and --no-create forbids making it; check --table and --dsn, " +
		"or pass --no-create=false to have it made")
}

// findJSON gives MariaDB's JSON columns their name. It lists them as LONGTEXT, with a constraint.
func findJSON(ctx context.Context, s *conn.Session, table string, info *Table) error {
	return s.Rows(ctx, "SELECT CONSTRAINT_NAME, CHECK_CLAUSE FROM information_schema.CHECK_CONSTRAINTS"+
		" WHERE CONSTRAINT_SCHEMA = ? AND TABLE_NAME = ?", []any{s.Fold(s.DB.Name), s.Fold(table)}, func(rows *sql.Rows) error {
		var name, clause string
		err := rows.Scan(&name, &clause)
		if c := info.Column(name); c != nil && c.SQLType == "longtext" && clause == "json_valid("+shards.Quote(c.Name)+")" {
			c.SQLType = "json"
		}
		return err
	})
}

// Describe says what a job file needs to know of the column.
func (c Column) Describe() DescribedColumn {
	d := DescribedColumn{
		Column:        shards.Column{Name: c.Name, NotNull: !c.Nullable},
		AutoIncrement: c.IsAutoIncrement(), Generated: c.IsGenerated(), Required: !c.fillsItself(),
		Invisible: strings.Contains(c.extra, "invisible"), SwapsUUID: c.swapsUUID,
	}
	columnType, err := shards.ParseType(c.SQLType)
	switch {
	case c.IsGenerated():
		d.Obstacle = "is generated, so the server computes it"
	case err != nil:
		d.Obstacle = "is " + c.SQLType + ", whose values stageload cannot check"
	case !slices.Contains(faithfulCharsets, c.charset):
		d.Obstacle, d.Fix = "is in "+c.charset+", in which text may change without a warning", "convert it to utf8mb4 with ALTER TABLE"
	default:
		d.Type = columnType
	}
	return d
}
