package filename

import (
	"stageload/stage/store"
)

// Likeness is how the names of two files are related.
type Likeness struct {
	SameFolder bool
	// Related names are those that rotating, compressing or moving one file can give.
	Related bool
	// Numbered names differ only in their numbers, as those of hosts and of daily deliveries do.
	Numbered bool
}

// Relate compares two names.
func Relate(a, b Name) Likeness {
	names := Likeness{SameFolder: a.Folder == b.Folder}
	names.Related = a.Live == b.Live && (a.Label == b.Label || a.Label == "" || b.Label == "")
	names.Numbered = !names.IsRotation() && a.series() == b.series()
	return names
}

// IsRotation reports whether rotation or compression within a folder can have made one name of the other.
func (names Likeness) IsRotation() bool { return names.SameFolder && names.Related }

// IsRotationOf reports whether a live file has been rotated in its folder, going by the two names.
func IsRotationOf(live, rotated string) bool {
	was, now := Parse(live), Parse(rotated)
	return was.IsLive() && !now.IsLive() && Relate(was, now).IsRotation()
}

// AreDistinctObjects reports whether two files are different inputs by their names alone, as objects
// on S3 and HDFS are unless one can have become the other.
func AreDistinctObjects(a, b string) bool {
	if !IsRemote(a) && !IsRemote(b) || a == Stdin || b == Stdin {
		return false
	}
	names := Relate(Parse(a), Parse(b))
	return !names.Related || names.Numbered
}

// IsRemote reports whether a file is on S3 or HDFS.
func IsRemote(url string) bool { return url != Stdin && !store.OnDisk(url) }
