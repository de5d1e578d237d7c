package stage

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/s2"

	"stageload/stage/fingerprint"
	"stageload/stage/internal/stagefs"
	"stageload/stage/ledger"
	"stageload/stage/store"
)

// A checkpoint has recentInputs that are not dormant. Once it has mostRecentInputs, the older ones join the dormant.
const recentInputs, mostRecentInputs = 64, 320

// DormantInputs are the older inputs of a summary, which stay encoded until something concerns
// them. Their keys tell what does. A nil one has no inputs, and all are safe for concurrent use.
type DormantInputs struct {
	header dormantHeader
	keys   []byte // sorted, of keyBytes each
	// records has each input's sampled hashes, and then that of its first row.
	records []byte
	body    []byte // the inputs, less those hashes

	wake    sync.Once
	isAwake atomic.Bool
	inputs  []ledger.Outcome
}

type dormantHeader struct {
	Count                            int
	KeyBytes, RecordBytes, BodyBytes int
	Headless                         []ledger.Outcome
}

// dormantInput is an input in the body.
type dormantInput struct {
	Outcome                ledger.Outcome
	SpacedBytes, TailBytes int
}

// InputKey is a hash of something that an input has.
type InputKey uint64

const keyBytes = 8

func keyOf(kind, text string) InputKey {
	sum := sha256.Sum256([]byte(kind + " " + text))
	return InputKey(binary.BigEndian.Uint64(sum[:]))
}

// URLKey is that of the inputs at a URL, and of those whose log was first staged there.
func URLKey(url string) InputKey { return keyOf("url", url) }

// OriginKey is that of the inputs which advance, name or replace a log.
func OriginKey(origin int) InputKey { return keyOf("origin", strconv.Itoa(origin)) }

// MarkKey is that of the inputs whose log's head has a mark.
func MarkKey(mark fingerprint.Mark) InputKey { return keyOf("mark", string(mark)) }

// VersionKey is that of the inputs with a version.
func VersionKey(v store.Version) InputKey { return keyOf("version", fmt.Sprint(v.Size, " ", v.Tag)) }

// SettledKey is that of a file which is the last input at its URL, and is settled.
func SettledKey(f ledger.FileVersion) InputKey {
	return keyOf("settled", fmt.Sprintf("%d %q %s", f.Size, f.Tag, f.URL))
}

// CopyKey is that of a file which is the last input at its URL, and is a copy. It has one key without
// values, and one with those of its path when it was judged.
func CopyKey(url string, values []ledger.PathValue) InputKey {
	return keyOf("copy", ledger.PathValuesKey(values)+url)
}

// keysOf returns the sorted keys of some inputs, of which none is lost.
func keysOf(inputs []ledger.Outcome) (keys []InputKey) {
	seenAt := map[string]bool{}
	for _, o := range slices.Backward(inputs) {
		keys = append(keys, URLKey(o.URL), VersionKey(o.Version))
		if o.FirstURL != "" {
			keys = append(keys, URLKey(o.FirstURL))
		}
		if isFirst(seenAt, o.URL) && o.IsSettled() {
			keys = append(keys, SettledKey(o.FileVersion()))
			if o.Verdict == ledger.Copy {
				keys = append(keys, CopyKey(o.URL, nil), CopyKey(o.URL, o.PathValues))
			}
		}
		for _, origin := range []int{o.To.Origin, o.From.Origin, o.Replaces} {
			if origin != 0 {
				keys = append(keys, OriginKey(origin))
			}
		}
		for mark := range o.LogHead().Marks() {
			keys = append(keys, MarkKey(mark))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func newDormantInputs(inputs []ledger.Outcome) (*DormantInputs, error) {
	d := new(DormantInputs)
	for _, key := range keysOf(inputs) {
		d.keys = binary.BigEndian.AppendUint64(d.keys, uint64(key))
	}
	var body bytes.Buffer
	packed := newPacker(&body)
	encoder := gob.NewEncoder(packed)
	for _, o := range inputs {
		in := dormantInput{Outcome: o, SpacedBytes: len(o.Sample.Spaced), TailBytes: len(o.Sample.Tail)}
		in.Outcome.Sample.Spaced, in.Outcome.Sample.Tail = nil, nil
		if err := encoder.Encode(&in); err != nil {
			return nil, err
		}
		d.records = fingerprint.AppendHash(append(append(d.records, o.Sample.Spaced...), o.Sample.Tail...), o.LogHead().First().Hash())
		if o.Advances() && o.LogHead() == "" {
			d.header.Headless = append(d.header.Headless, o)
		}
	}
	err := packed.Close()
	d.body = body.Bytes()
	d.header.Count, d.header.KeyBytes, d.header.RecordBytes, d.header.BodyBytes = len(inputs), len(d.keys), len(d.records), len(d.body)
	return d, err
}

// Has reports whether some input has a key.
func (d *DormantInputs) Has(key InputKey) bool {
	if d == nil {
		return false
	}
	at := func(i int) InputKey { return InputKey(binary.BigEndian.Uint64(d.keys[i*keyBytes:])) }
	count := len(d.keys) / keyBytes
	i := sort.Search(count, func(i int) bool { return at(i) >= key })
	return i < count && at(i) == key
}

// HasAnyRow reports whether one of some rows is in the sample of an input, or is its first.
func (d *DormantInputs) HasAnyRow(hashes []fingerprint.RecordHash) bool {
	var mayBeWanted [1 << 16]bool // by a hash's first two bytes
	wanted := make(map[fingerprint.RecordHash]bool, len(hashes))
	for _, hash := range hashes {
		mayBeWanted[uint16(hash>>32)], wanted[hash] = true, hash.IsRow()
	}
	for rest := d.records; len(rest) >= fingerprint.HashBytes; rest = rest[fingerprint.HashBytes:] {
		if mayBeWanted[binary.BigEndian.Uint16(rest)] && wanted[fingerprint.HashAt(rest, 0)] {
			return true
		}
	}
	return false
}

// Headless returns the inputs that advance a log with no head, which no mark finds.
func (d *DormantInputs) Headless() []ledger.Outcome { return d.header.Headless }

// Wake returns the inputs in ledger order. It decodes them once.
func (d *DormantInputs) Wake() []ledger.Outcome {
	if d == nil {
		return nil
	}
	d.wake.Do(func() {
		d.inputs = make([]ledger.Outcome, d.header.Count)
		decoder, records := gob.NewDecoder(s2.NewReader(bytes.NewReader(d.body))), d.records
		take := func(n int) (hashes []byte) {
			if n > 0 {
				hashes, records = records[:n:n], records[n:]
			}
			return hashes
		}
		var in dormantInput
		for i := range d.inputs {
			in = dormantInput{}
			if err := decoder.Decode(&in); err != nil { // The body has passed the checkpoint's checksums.
				panic(fmt.Sprintf("decode the stage's %s, which you may delete: %v", stagefs.CheckpointFile, err))
			}
			in.Outcome.Sample.Spaced, in.Outcome.Sample.Tail = take(in.SpacedBytes), take(in.TailBytes)
			take(fingerprint.HashBytes)
			d.inputs[i] = in.Outcome
		}
		d.isAwake.Store(true)
	})
	return d.inputs
}

// write adds the inputs to a checkpoint, which the encoder writes to w.
func (d *DormantInputs) write(encoder *gob.Encoder, w io.Writer) error {
	err := encoder.Encode(d.header)
	for _, section := range [][]byte{d.keys, d.records, d.body} {
		_, writeErr := w.Write(section)
		err = errors.Join(err, writeErr)
	}
	return err
}

func readDormantInputs(decoder *gob.Decoder, r io.Reader) (*DormantInputs, error) {
	d := new(DormantInputs)
	if err := decoder.Decode(&d.header); err != nil {
		return nil, err
	}
	h := d.header
	all := make([]byte, h.KeyBytes+h.RecordBytes+h.BodyBytes)
	d.keys, d.records, d.body = all[:h.KeyBytes], all[h.KeyBytes:][:h.RecordBytes], all[h.KeyBytes+h.RecordBytes:]
	_, err := io.ReadFull(r, all)
	return d, err
}

// Dormant returns the inputs before those of Inputs, or nil.
func (s *Summary) Dormant() *DormantInputs { return s.dormant }

// AllInputs returns the dormant inputs and the others, in ledger order.
func (s *Summary) AllInputs() []ledger.Outcome {
	if s.dormant == nil {
		return s.Inputs
	}
	return slices.Concat(s.dormant.Wake(), s.Inputs)
}

// compactInputs drops the inputs that later ones replace, and makes the older ones dormant. A run that
// has woken those may have replaced some, which would wake them again.
func (s *Summary) compactInputs() error {
	s.Inputs = current(s.Inputs)
	if len(s.Inputs) < mostRecentInputs && (s.dormant == nil || !s.dormant.isAwake.Load()) {
		return nil
	}
	all := current(s.AllInputs())
	older := max(len(all)-recentInputs, 0)
	dormant, err := newDormantInputs(all[:older])
	if err == nil {
		s.dormant, s.Inputs = dormant, slices.Clone(all[older:])
	}
	return err
}

// current returns the outcomes that still matter: at each URL the last and the last that took
// lines, and of each log the last that advanced it and the last that moved it.
func current(outcomes []ledger.Outcome) []ledger.Outcome {
	var kept []ledger.Outcome
	seenAt, takenAt := map[string]bool{}, map[string]bool{}
	advanced, renamed := map[int]bool{}, map[int]bool{}
	for _, o := range slices.Backward(outcomes) {
		if o.Lost {
			continue // another file may have its URL by now
		}
		matters := isFirst(seenAt, o.URL) || len(o.Supersedes) > 0
		if o.HasRows() {
			matters = isFirst(takenAt, o.URL) || matters
		}
		if o.Advances() {
			matters = isFirst(advanced, o.To.Origin) || matters
		}
		if o.Verdict == ledger.Known && o.From.Origin != 0 {
			matters = isFirst(renamed, o.From.Origin) || matters
		}
		if matters {
			kept = append(kept, o)
		}
	}
	slices.Reverse(kept)
	return kept
}

// isFirst adds a key to a set, and reports whether it is new there.
func isFirst[K comparable](set map[K]bool, key K) bool {
	wasThere := set[key]
	set[key] = true
	return !wasThere
}
