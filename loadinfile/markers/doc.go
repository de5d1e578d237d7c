// Package markers reads and writes stageload's own tables: the claims on tables, the marker of each
// loaded chunk, failed attempts, dropped indexes and refused rows. The optional tables add the copy of
// the ledger, and the records of horizons, withdrawals and refreshes.
package markers
