package filename

// Set tells in constant time whether any of many names may be related to another.
type Set struct {
	byLive   map[string]int
	bySeries map[[2]string]int // by live name and series
	inFolder map[[2]string]int // by live name and folder
}

// NewSet returns an empty set.
func NewSet() Set {
	return Set{byLive: map[string]int{}, bySeries: map[[2]string]int{}, inFolder: map[[2]string]int{}}
}

// Add counts a name in.
func (s Set) Add(n Name) {
	s.byLive[n.Live]++
	s.bySeries[[2]string{n.Live, n.series()}]++
	s.inFolder[[2]string{n.Live, n.Folder}]++
}

// Relatives counts the names that may be the same object as n, and n too if it was added.
func (s Set) Relatives(n Name) int {
	return s.inFolder[[2]string{n.Live, n.Folder}] + s.byLive[n.Live] - s.bySeries[[2]string{n.Live, n.series()}]
}
