package source

import (
	"errors"
	"io"

	"stageload/stage/chunk"
	"stageload/stage/fingerprint"
	"stageload/transform/logformat"
	"stageload/transform/plan"
)

// prefixes is what one pass over the start of a text has found.
type prefixes struct {
	// hashes are of the first bytes, for each size that was asked for and that the text has.
	hashes []string
	// size and whole are the length and hash of all that was read, and ended says that it is all the text.
	size  int64
	whole string
	ended bool
}

// hashPrefixes reads a new cursor up to the last of some ascending sizes.
func (c *Cursor) hashPrefixes(sizes []int64) (p prefixes, err error) {
	if c.IsParquet() {
		return c.parquet.prefixes(sizes)
	}
	hasher := chunk.NewHasher()
	for _, size := range sizes {
		for p.size < size && !p.ended {
			want := int(min(size-p.size, max(2*headBytes, min(p.size, 256<<10))))
			text, err := c.peek(want)
			if err != nil {
				return p, err
			}
			hasher.Add(text)
			p.size, p.ended = p.size+int64(len(text)), len(text) < want
			c.drop(len(text))
		}
		if p.ended {
			break
		}
		p.hashes = append(p.hashes, hasher.Sum())
	}
	p.whole = hasher.Sum()
	return p, nil
}

// drop discards bytes that have been peeked at, and keeps their buffer if that empties it.
func (c *Cursor) drop(n int) {
	if n == len(c.ahead) {
		c.ahead = c.ahead[:0]
	} else {
		c.ahead = c.ahead[n:]
	}
}

// compareWithSample reads a new cursor whose text is shorter than a log, and holds its records against
// the log's sample. That proves it to be the log's start only if the sample has all the rest.
func (c *Cursor) compareWithSample(sample fingerprint.Sample, hasher *RecordHasher) (plan.Match, error) {
	if sample.Records == 0 || sample.Shifted {
		return plan.Shorter, nil
	}
	sampled := map[int64]fingerprint.RecordHash{}
	for at, hash := range sample.All() {
		sampled[at] = hash
	}
	var chain fingerprint.Chain
	var records int64
	for {
		record, ended, err := c.nextRecord()
		if err == io.EOF {
			break
		} else if err != nil {
			return plan.Shorter, err
		}
		for _, message := range c.Records.Messages(record) {
			values, err := c.Records.Parse(message.Text)
			if errors.Is(c.Records.Review(message.Text, err), logformat.ErrSkipped) {
				continue
			}
			hash := hasher.Hash(message.Text, values, true)
			want, isSampled := sampled[records]
			switch {
			case !ended && (!isSampled || !hash.SameText(want)):
				return plan.Shorter, nil // It may be cut within a line.
			case isSampled && !hash.SameText(want) || records == sample.Records:
				return plan.Differs, nil
			}
			chain, records = chain.With(hash), records+1
		}
	}
	for ; records < sample.Records; records++ {
		hash, isSampled := sampled[records]
		if !isSampled {
			return plan.Shorter, nil
		}
		chain = chain.With(hash)
	}
	if chain != sample.Chain {
		return plan.Differs, nil
	}
	return plan.Prefix, nil
}

// nextRecord takes the next record, or the start of one that is too long.
func (c *Cursor) nextRecord() (record []byte, ended bool, err error) {
	for size := len(c.ahead); ; size = max(2*size, 64<<10) {
		text, err := c.peek(size)
		if err != nil {
			return nil, false, err
		}
		if len(text) == 0 && size > 0 {
			return nil, false, io.EOF
		}
		record, ended = c.Records.Next(text)
		if ended || len(text) < size || size > logformat.MaxLine {
			c.ahead = c.ahead[len(record):]
			return record, ended, nil
		}
	}
}
