package conn

import (
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"

	"stageload/stage"
	"stageload/stage/ledger"
)

// The server's error codes that have a meaning here.
const (
	CodeDatabaseDenied      = 1044
	codeAccessDenied        = 1045
	codeUnknownCommand      = 1047
	CodeUnknownDatabase     = 1049
	CodeDuplicate           = 1062
	CodeAutoIncrementKey    = 1075
	codeUnknownError        = 1105
	CodeTableDenied         = 1142
	CodeColumnDenied        = 1143
	CodeNoSuchTable         = 1146
	codeLockWait            = 1205
	codeDeadlock            = 1213
	CodeIsReferenced        = 1217
	CodeNeedsAdmin          = 1227
	codeNotSupported        = 1235
	codeWrongScope          = 1238
	CodeMixedCollations     = 1267
	CodeDeprecated          = 1287
	CodeUnknownEngine       = 1286
	CodeReadOnly            = 1290
	CodeRowIsReferenced     = 1451
	codeNoPlugin            = 1524
	CodeForeignKeyIndex     = 1553
	codeUnsafeStatement     = 1592
	codeDeniedByPlugin      = 1698
	CodeAttributeDiffers    = 1731
	CodeDefinitionDiffers   = 1736
	codeInsecureTransport   = 3159
	CodeEngineDisabled      = 3161
	CodeEngineHasForeignKey = 3776
)

// connectionLimitCodes say that the server or the account has too many connections.
var connectionLimitCodes = []uint16{1040, 1135, 1203, 1226}

// transientCodes are the other errors that waiting may cure.
var transientCodes = []uint16{
	codeUnknownCommand, 1053, 3032, // starting, shutting down or in offline mode
	1152, 1158, 1159, 1160, 1161, 4031, // network
	2002, 2003, 2006, 2013, // a client's errors, which a proxy such as MySQL Router passes on while it has no server
	1020, 1180, codeLockWait, codeDeadlock, 1637, 3058, 3101, // conflicts with other transactions
	CodeReadOnly, 1792, 1836, // read-only, as during a failover
	3100, 3796, 3797, 3798, 3799, // a member is joining or leaving its replication group
	1317, 1927, 3169, // killed
	1412, // a table was made or rebuilt after the snapshot began
	1799, // too many writes during an ALTER
}

// IsCode reports whether an error is the server's, with one of some codes.
func IsCode(err error, codes ...uint16) bool {
	server, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(codes, server.Number)
}

// FromServer reports whether an error is the server's answer, and not a failure to get one.
func FromServer(err error) bool { return errors.As(err, new(*mysql.MySQLError)) }

// IsConflict reports whether a statement has failed over a lock that another transaction holds.
func IsConflict(err error) bool { return IsCode(err, codeLockWait, codeDeadlock) }

// IsFull reports whether the server, or the account, has no connection to spare.
func IsFull(err error) bool { return IsCode(err, connectionLimitCodes...) }

// IsFinal reports whether an error is one of ours, which say what to do next.
func IsFinal(err error) bool {
	return slices.ContainsFunc([]error{stage.ErrRefused, stage.ErrDamaged, ledger.ErrUnfinished, ErrBadRows, errNeverReached},
		func(final error) bool { return errors.Is(err, final) })
}

// IsTransient reports whether trying again may help. An error that is neither the server's
// nor one of ours is the network's or the store's.
func IsTransient(err error) bool {
	if IsFinal(err) {
		return false
	}
	unreachable, _ := errors.AsType[unreachableError](err)
	return !FromServer(err) || unreachable.rotating || IsCode(err, transientCodes...) || IsFull(err)
}
