package conn

import (
	"errors"
	"fmt"
	"strings"

	"stageload/shards"
	"stageload/stage"
)

// Locate adds the database's name to an error, unless it is a refusal, which has it.
func (d *Database) Locate(err error) error {
	if err == nil || errors.Is(err, stage.ErrRefused) {
		return err
	}
	return fmt.Errorf("%s: %w", d, err)
}

// PrivilegeError says what a user lacks, and how to grant it.
type PrivilegeError struct{ User, Missing, On string }

func (e PrivilegeError) Error() string {
	return fmt.Sprintf("%s lacks %s; run GRANT %[2]s ON %s.* TO %s", e.User, e.Missing, e.On, QuoteUser(e.User))
}

// QuoteUser writes an account, as CURRENT_USER() gives it, for a GRANT.
func QuoteUser(user string) string {
	at := strings.LastIndexByte(user, '@')
	return shards.Quote(user[:max(at, 0)]) + "@" + shards.Quote(user[at+1:])
}

// Lacks is the error for a missing global privilege.
func (s *Session) Lacks(privilege string) error {
	return PrivilegeError{User: s.User, Missing: privilege, On: "*"}
}

// LacksInDatabase is the error for privileges that are missing in the session's database.
func (s *Session) LacksInDatabase(privileges string) error {
	return PrivilegeError{User: s.User, Missing: privileges, On: shards.Quote(s.DB.Name)}
}

// GrantOn returns the statement that gives the session's user privileges on one table of its database.
func (s *Session) GrantOn(table, privileges string) string {
	return "GRANT " + privileges + " ON " + s.DB.Qualify(table) + " TO " + QuoteUser(s.User)
}

// ErrTurnedReadOnly is transient, since a failover may be under way.
var ErrTurnedReadOnly = errors.New("the server has turned read-only; if no failover is under way, point --dsn at the primary")

// ErrBadRows marks a chunk that the server would not store as it is.
var ErrBadRows = errors.New("the server refuses rows")

// ErrDuplicates is ErrBadRows for rows whose keys are taken, in a load that has no rule for those.
var ErrDuplicates = fmt.Errorf("%w", ErrBadRows)
