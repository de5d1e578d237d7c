// Package plan decides what is new. It does no I/O: the same history and the same probes always
// give the same plan. It acts only on proof, and sets a file aside where two readings fit.
//
// Make judges whole files before they are staged, by their names and by how they compare with
// staged logs. A RepeatFinder then checks each row as it is staged, for lines that come again in
// another order or among new ones.
//
// The rules are the situations that docs/inputs.md lists under "What counts as new" and "Inputs that
// are set aside". Comments call each a case, by these names:
//
//	rotated         a log grows, is renamed, compressed or moved: each line loads once
//	archived        a loaded file is archived, or put again with the same bytes: nothing is new
//	replaced        a known path has wholly other lines: it is a new input
//	two hosts       logs of one name in different folders start alike: both load whole
//	new delivery    a data file with a new name shares some rows with an earlier one: it loads whole
//	copy            a log is a copy of a staged one, or proven to be its start: it is skipped
//	edited          a known path is changed, and keeps some of its lines or is a Parquet file: it stops
//	changed         under --on-change, a file of case "edited" or "older version" loads whole, and may supersede the earlier one
//	put back        a version that was replaced is at its path again: it loads whole, or stops if it would be beside the later one
//	completed       a data file starts with all of a withdrawn one: it stops, or under --on-change loads whole
//	joined or split logs are joined or split, or standard input repeats some lines: it stops
//	equal delivery  a data file with an unrelated name equals an earlier one, or starts with it: it stops
//	older version   a data file goes back to an earlier version: it stops
//	unproven        a shorter file cannot be proven to be the start of a staged one: it stops
//	near copy       a log in a new folder has nearly all the lines of a staged one of its name: it stops
//	other values    the job reads fields from paths, and two files differ in them: both load whole
//	new values      such a file may also be a staged one that was renamed: it stops
//	deleted         a container's log is deleted while its end waits: that line is a reject
//	vanished        an input that was set aside or waiting is gone: it stops
package plan
