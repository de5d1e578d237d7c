package page

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"stageload/transform/logformat/parquet/metadata"
)

const plainDictionary = format.PlainDictionary //nolint:staticcheck // files of version 1 have it

var (
	errHeader   = errors.New("a page's header cannot be read")
	errCount    = errors.New("the pages do not have as many values as the footer says")
	errChecksum = errors.New("a page does not match its checksum")
)

// load goes on to the next page that has entries, or returns io.EOF after the last.
func (r *Reader) load() error {
	for r.at, r.count = 0, 0; r.count == 0; {
		if r.chunk.Values == 0 {
			return io.EOF
		}
		header, body, err := r.readPage()
		if err != nil {
			return err
		}
		switch size := int(header.UncompressedPageSize); {
		case header.Type == format.DictionaryPage && header.DictionaryPageHeader.Valid:
			err = r.loadDictionary(&header.DictionaryPageHeader.V, body, size)
		case header.Type == format.DataPage && header.DataPageHeader.Valid:
			err = r.loadV1(&header.DataPageHeader.V, body, size)
		case header.Type == format.DataPageV2 && header.DataPageHeaderV2.Valid:
			err = r.loadV2(&header.DataPageHeaderV2.V, body, size)
		case header.Type != format.IndexPage:
			err = errHeader
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) readPage() (*format.PageHeader, []byte, error) {
	if len(r.pages) == 0 {
		return nil, nil, errCount
	}
	header := new(format.PageHeader)
	start, err := metadata.Decode(r.pages, header)
	end, size := start+int(header.CompressedPageSize), int64(header.UncompressedPageSize)
	if err != nil || end < start || end > len(r.pages) || size < 0 || r.chunk.Uncompressed > 0 && size > r.chunk.Uncompressed {
		return nil, nil, errHeader
	}
	body := r.pages[start:end]
	r.pages = r.pages[end:]
	if len(r.pages) == 0 {
		r.pages = nil // which frees them
	}
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(body) {
		return nil, nil, errChecksum
	}
	return header, body, nil
}

func (r *Reader) decompress(body []byte, size int) (_ []byte, err error) {
	decode := codecs[r.chunk.Codec]
	if decode == nil || size == 0 {
		return body[:min(size, len(body))], nil
	}
	if r.decoded, err = resize(r.budget, r.decoded, size); err != nil {
		return nil, err
	}
	if err := decode(r.decoded, body); err != nil {
		return nil, fmt.Errorf("a page cannot be decompressed as %s: %s", r.chunk.Codec, err.Error()) // which may be io.EOF
	}
	return r.decoded, nil
}

func (r *Reader) loadDictionary(header *format.DictionaryPageHeader, body []byte, size int) error {
	if r.dictionary != nil || header.NumValues < 0 || header.Encoding != format.Plain && header.Encoding != plainDictionary {
		return errHeader
	}
	data, err := r.decompress(body, size)
	if err != nil {
		return err
	}
	r.dictionary, r.words = newValues(r.column, r.budget), int(header.NumValues)
	if err := r.dictionary.decode(format.Plain, data, r.words); err != nil {
		return err
	}
	return r.dictionary.print(r.words, r.column.Print)
}

func (r *Reader) loadV1(header *format.DataPageHeader, body []byte, size int) error {
	data, err := r.decompress(body, size)
	cut := func(highest uint8, encoding format.Encoding) (levels []byte) {
		switch {
		case highest == 0 || err != nil:
		case encoding != format.RLE:
			err = fmt.Errorf("%w %s for its levels", ErrUnknownEncoding, encoding)
		default:
			levels, data, err = cutPrefixed(data)
		}
		return levels
	}
	repetitions := cut(r.column.MaxRepetition, header.RepetitionLevelEncoding)
	definitions := cut(r.column.MaxDefinition, header.DefinitionLevelEncoding)
	if err != nil {
		return err
	}
	defined, err := r.loadLevels(int(header.NumValues), repetitions, definitions)
	if err != nil {
		return err
	}
	return r.loadValues(header.Encoding, data, defined)
}

func (r *Reader) loadV2(header *format.DataPageHeaderV2, body []byte, size int) error {
	middle := int(header.RepetitionLevelsByteLength)
	end := middle + int(header.DefinitionLevelsByteLength)
	if middle < 0 || end < middle || end > min(len(body), size) {
		return errHeader
	}
	defined, err := r.loadLevels(int(header.NumValues), body[:middle], body[middle:end])
	data := body[end:]
	if err == nil && defined > 0 && (header.IsCompressed.V || !header.IsCompressed.Valid) {
		data, err = r.decompress(data, size-end)
	}
	if err != nil {
		return err
	}
	return r.loadValues(header.Encoding, data, defined)
}

// loadLevels returns how many of a page's entries have a value.
func (r *Reader) loadLevels(count int, repetitions, definitions []byte) (defined int, err error) {
	if count < 0 || int64(count) > r.chunk.Values {
		return 0, errCount
	}
	decode := func(levels *[]uint8, src []byte, highest uint8) (err error) {
		if highest > 0 {
			*levels, err = decodeRuns(r.budget, *levels, src, count, bits.Len8(highest), int(highest)+1)
		}
		return err
	}
	err = cmp.Or(decode(&r.repetitions, repetitions, r.column.MaxRepetition), decode(&r.definitions, definitions, r.column.MaxDefinition))
	r.count, r.next = count, 0
	r.chunk.Values -= int64(count)
	if r.column.MaxDefinition == 0 {
		return count, err
	}
	return bytes.Count(r.definitions, []byte{r.column.MaxDefinition}), err
}

func (r *Reader) loadValues(encoding format.Encoding, data []byte, count int) (err error) {
	r.isIndexed = encoding == format.RLEDictionary || encoding == plainDictionary
	if !r.isIndexed || count == 0 {
		return r.values.decode(encoding, data, count)
	}
	if len(data) == 0 {
		return errShort
	}
	r.indexes, err = decodeRuns(r.budget, r.indexes, data[1:], count, int(data[0]), r.words)
	return err
}
