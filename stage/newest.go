package stage

import "time"

// clockSkew is how far the clock of an input's writer may be ahead of ours.
const clockSkew = time.Hour

// LatestPlausible returns the time after which a row of the batch is dated in the future. Such a
// row is loaded like any other, but does not count as the newest.
func (b *Batch) LatestPlausible() time.Time { return b.Created.Add(clockSkew) }

// newestAfter returns the time of the newest row once a batch is added. It forgets one that only
// a wrong clock made plausible.
func newestAfter(newest time.Time, batch *Batch, manifests []*Manifest) time.Time {
	if newest.After(batch.LatestPlausible()) {
		newest = time.Time{}
	}
	for _, m := range manifests {
		if m != nil && m.Newest.After(newest) {
			newest = m.Newest
		}
	}
	return newest
}
