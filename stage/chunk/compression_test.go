package chunk

import (
	"bytes"
	"fmt"
	"os/exec"
	"testing"
)

// manyRows is text for several of ZstdFast's frames.
func manyRows() (text []byte) {
	for i := range 5000 {
		text = fmt.Appendf(text, "%d\t/page/%x\tcurl/8.5.0\t\\N\n", i, i*i*i)
	}
	return text
}

func pack(t *testing.T, name string, text []byte) []byte {
	t.Helper()
	compression, err := ParseCompression(name)
	check(t, err)
	packer, err := compression.NewPacker()
	check(t, err)
	half := len(text) / 2
	return packer.Append(packer.Append(nil, text[:half]), text[half:])
}

func TestTheZstdProgramReadsChunks(t *testing.T) {
	if _, err := exec.LookPath("zstd"); err != nil {
		t.Skip(err)
	}
	text := manyRows()
	for _, name := range []string{"zstd", "zstd-fast"} {
		program := exec.CommandContext(t.Context(), "zstd", "-dc")
		program.Stdin = bytes.NewReader(pack(t, name, text))
		if got, err := program.Output(); err != nil || !bytes.Equal(got, text) {
			t.Errorf("%s: %d bytes came back as %d others: %v", name, len(text), len(got), err)
		}
	}
}

func TestZstdIsSmallestAndNoneLargest(t *testing.T) {
	text := manyRows()
	small, fast, none := len(pack(t, "zstd", text)), len(pack(t, "zstd-fast", text)), len(pack(t, "none", text))
	if small >= fast || fast >= none || none != len(text) {
		t.Errorf("%d bytes became %d with zstd, %d with zstd-fast and %d with none", len(text), small, fast, none)
	}
}
