// Package schedule decides when the work on tables runs: so many tables at a time on each server,
// spare connections for the table that has most left, and a table's chunks committing in order.
package schedule
