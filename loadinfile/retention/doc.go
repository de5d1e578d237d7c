// Package retention decides the horizon from the clocks, and drops what is before it from the tables.
package retention
