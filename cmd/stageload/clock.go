package main

import "time"

// hostTime is the command's clock. Tests that play months build the command with another file in place of this one.
func hostTime() time.Time { return time.Now() }
