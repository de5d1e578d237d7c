package fastzstd

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func noise(r *rand.Rand, size int) []byte {
	text := make([]byte, size)
	for i := range text {
		text[i] = byte(r.Uint32())
	}
	return text
}

// length draws one whose every order of magnitude is as likely.
func length(r *rand.Rand) int { return 1 + r.IntN(1<<r.IntN(17)) }

// repeats returns noise and copies of earlier text in turns, with lengths and offsets of all codes.
func repeats(r *rand.Rand, size int) (text []byte) {
	for len(text) < size {
		text = append(text, noise(r, length(r))...)
		offset := min(length(r), len(text))
		for range length(r) {
			text = append(text, text[len(text)-offset])
		}
	}
	return text[:size]
}

func rows(count int) (text []byte) {
	for i := range count {
		text = fmt.Appendf(text, "%d\t/page/%d\tMozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0\t\\N\n", i, i*i%997)
	}
	return text
}

func samples() map[string][]byte {
	r := rand.New(rand.NewPCG(1, 2))
	all := map[string][]byte{"rows": rows(5000), "repeats": repeats(r, 6<<20)}
	for count := range 300 { // The count of sequences takes a second byte from 128 on.
		all[fmt.Sprint(count, " rows")] = rows(count)
	}
	for _, around := range []int{keySize + wordSize, frameText} {
		for size := around - 23; size < around+23; size++ {
			all[fmt.Sprint(size, " zeros")] = make([]byte, size)
			all[fmt.Sprint(size, " bytes of noise")] = noise(r, size)
		}
	}
	return all
}

func checkRoundTrip(t *testing.T, decoder *zstd.Decoder, name string, text []byte) {
	t.Helper()
	packed, kept := bytes.CutPrefix(new(Encoder).Append([]byte("before"), text), []byte("before"))
	if got, err := decoder.DecodeAll(packed, nil); !kept || err != nil || !bytes.Equal(got, text) {
		t.Errorf("%s: %d bytes came back as %d others: %v", name, len(text), len(got), err)
	}
}

func newDecoder(t testing.TB) *zstd.Decoder {
	decoder, err := zstd.NewReader(nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(decoder.Close)
	return decoder
}

func TestTheLibraryReadsTheTextBack(t *testing.T) {
	decoder := newDecoder(t)
	for name, text := range samples() {
		checkRoundTrip(t, decoder, name, text)
	}
}

func TestTheZstdProgramReadsTheTextBack(t *testing.T) {
	if _, err := exec.LookPath("zstd"); err != nil {
		t.Skip(err)
	}
	text := slices.Collect(maps.Values(samples()))
	var encoder Encoder
	var packed []byte
	for _, sample := range text {
		packed = encoder.Append(packed, sample)
	}
	program := exec.CommandContext(t.Context(), "zstd", "-dc")
	program.Stdin, program.Stderr = bytes.NewReader(packed), t.Output()
	if got, err := program.Output(); err != nil || !bytes.Equal(got, slices.Concat(text...)) {
		t.Errorf("got %d other bytes: %v", len(got), err)
	}
}

func TestRowsShrinkAndNoiseHardlyGrows(t *testing.T) {
	const headers = 12
	text := rows(5000)
	if size := len(new(Encoder).Append(nil, text)); size > len(text)/4 {
		t.Errorf("%d bytes of rows became %d", len(text), size)
	}
	if size := len(new(Encoder).Append(nil, noise(rand.New(rand.NewPCG(1, 2)), frameText))); size != frameText+headers {
		t.Errorf("%d bytes of noise became %d", frameText, size)
	}
}

func TestEarlierTextLeavesNoTrace(t *testing.T) {
	text := rows(500)
	var used Encoder
	used.Append(nil, text[1:])
	if !bytes.Equal(used.Append(nil, text), new(Encoder).Append(nil, text)) {
		t.Error("a used encoder and a new one differ")
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add(rows(3), uint64(0), uint32(0))
	f.Add([]byte("a"), uint64(1), uint32(100_000))
	decoder := newDecoder(f)
	f.Fuzz(func(t *testing.T, text []byte, seed uint64, size uint32) {
		checkRoundTrip(t, decoder, "text", text)
		checkRoundTrip(t, decoder, "repeats", repeats(rand.New(rand.NewPCG(seed, 0)), int(size%(3*frameText))))
	})
}
