// Package withdrawal deletes the rows of withdrawn inputs from a table.
//
// A [Finder] finds them and changes nothing. It refuses where rows cannot be told apart or taken back.
// A [Deleter] then deletes them in small transactions, and records that the table is done. It starts
// from what it finds, so it can be run again after any failure, and after a restore.
package withdrawal
