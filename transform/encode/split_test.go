package encode

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"stageload/stage/specs"
	"stageload/transform/logformat/registry"
)

const testBlockSize = 1 << 20

func testFeed(t *testing.T, inputFormat specs.InputFormat, text io.Reader) Feed {
	t.Helper()
	format, err := registry.New(inputFormat)
	if err != nil {
		t.Fatal(err)
	}
	return Feed{
		Text: text, FirstLine: 1, Records: format.NewReader(),
		Took: func([]byte, int64) {}, Ending: func([]byte) (bool, error) { return true, nil },
	}
}

// splitAll returns each input's lines as the splitter's segments give them, and where it cut.
func splitAll(t *testing.T, inputs []string, wrap func(io.Reader) io.Reader) (lines [][]string, cuts string) {
	t.Helper()
	lines = make([][]string, len(inputs))
	pool := newBlockPool(2)
	s := &Splitter{size: testBlockSize, lines: blockLines, pool: pool, emit: func(b *block) {
		for _, segment := range b.segments {
			if int(segment.firstLine) != len(lines[segment.input])+1 {
				t.Errorf("a segment starts at line %d after %d lines", segment.firstLine, len(lines[segment.input]))
			}
			for line := range bytes.Lines(b.data[segment.start:segment.end]) {
				lines[segment.input] = append(lines[segment.input], string(line))
			}
		}
		cuts += fmt.Sprint(b.lines, " ")
		pool.put(b)
	}}
	for i, input := range inputs {
		f := testFeed(t, specs.InputFormat{Format: "combined"}, wrap(strings.NewReader(input)))
		f.Input = i
		if err := s.Split(t.Context(), f); err != nil {
			t.Fatal(err)
		}
	}
	s.flush()
	return lines, cuts
}

func TestSplitterKeepsEveryLineHoweverItIsRead(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lengths := []int{0, 1, 200, testBlockSize/2 - 1, testBlockSize - 1, testBlockSize, testBlockSize + 1}
	for range 8 {
		inputs := make([]string, 1+random.IntN(3))
		for i := range inputs {
			for range random.IntN(4) {
				length := lengths[random.IntN(len(lengths))]
				inputs[i] += strings.Repeat(strings.Repeat("x", length)+"\n", 1+random.IntN(1+2*blockLines/(length+1)))
			}
			inputs[i] += []string{"", "no newline"}[random.IntN(2)]
		}
		lines, cuts := splitAll(t, inputs, iotest.HalfReader)
		for i, input := range inputs {
			if strings.Join(lines[i], "") != input {
				t.Fatalf("input %d of %d bytes did not come through whole", i, len(input))
			}
		}
		if _, other := splitAll(t, inputs, iotest.DataErrReader); other != cuts {
			t.Fatalf("one reader gave blocks of %s lines, another %s", cuts, other)
		}
	}
}

func TestQuotedNewlinesAtEveryBlockSize(t *testing.T) {
	records := []string{"\uFEFF\"a\n\",b\r\n", "\"1\"\"\n\",\"\n,\n\"\n", "2\", \"x\n\"\"\"\n", "\n", "\"\",\"\n\""}
	text := strings.Join(records, "")
	for size := 1; size <= len(text)+1; size++ {
		inputFormat := specs.InputFormat{Format: "csv", Fields: []string{"a", "b"}}
		f, worker := testFeed(t, inputFormat, strings.NewReader(text)), testFeed(t, inputFormat, nil).Records
		var got []string
		pool := newBlockPool(2)
		s := &Splitter{size: size, lines: blockLines, pool: pool, emit: func(b *block) {
			for _, segment := range b.segments {
				if want := 1 + strings.Count(strings.Join(got, ""), "\n"); int(segment.firstLine) != want || (segment.state == "") != (want == 1) {
					t.Errorf("size %d: a segment at line %d says %d, in the state %q", size, want, segment.firstLine, segment.state)
				}
				for rest := b.data[segment.start:segment.end]; len(rest) > 0; {
					record, _ := worker.Next(rest)
					got, rest = append(got, string(record)), rest[len(record):]
				}
			}
			pool.put(b)
		}}
		err := s.Split(t.Context(), f)
		s.flush()
		if err != nil || !slices.Equal(got, records) {
			t.Fatalf("size %d: got %q and %v", size, got, err)
		}
	}
}
