package value

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/convert"
)

// randomValue returns eight bytes that make a number of any length, or a float of any size.
func randomValue(random *rand.Rand) []byte {
	x := float64(random.IntN(2001)-1000) * math.Pow10(random.IntN(20)-10)
	choices := []uint64{
		uint64(int64(random.Uint64()) >> random.IntN(64)), math.Float64bits(x), uint64(math.Float32bits(float32(x))),
		math.Float64bits(math.Inf(-1)), 1 << 63, math.MaxInt64, math.MaxInt32, uint64(int64(-171_596 - random.IntN(2))), // 29 February 1500
	}
	return binary.LittleEndian.AppendUint64(nil, choices[random.IntN(3+random.IntN(6))])
}

func TestAConverterGivesTheSameIfItExpectsTheType(t *testing.T) {
	type printer struct {
		Type
		width int
	}
	of := func(width int) func(Type, bool) printer {
		return func(t Type, _ bool) printer { return printer{t, width} }
	}
	printers := []printer{
		of(4)(integerType(format.Int32, 8, true)), of(8)(integerType(format.Int64, 64, true)), of(8)(integerType(format.Int64, 64, false)),
		of(4)(decimalType(format.Int32, 4, 2)), of(8)(decimalType(format.Int64, 2, 2)), of(8)(decimalType(format.Int64, 5, 0)),
		{floatType(printFloat32), 4}, {floatType(printFloat64), 8}, {Type{MySQL: shards.Type{Kind: shards.Date}, Print: hybrid.printDate}, 4},
		of(8)(timestampType(format.Int64, &format.TimestampType{Unit: millis}, hybrid)),
		of(8)(timestampType(format.Int64, &format.TimestampType{Unit: micros, IsAdjustedToUTC: true}, gregorian)),
	}
	random, passed := rand.New(rand.NewPCG(1, 2)), 0
	for _, name := range []string{
		"TINYINT", "INT UNSIGNED", "BIGINT", "DECIMAL(4,2)", "DECIMAL(2,2)", "DECIMAL(5,0)", "DECIMAL(9,2) UNSIGNED",
		"DOUBLE", "DOUBLE UNSIGNED", "FLOAT", "DOUBLE(9,2)", "DATE", "DATETIME(3)", "DATETIME(6)", "TIMESTAMP(6)",
	} {
		columnType, err := shards.ParseType(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, source := range []specs.Source{{}, {Nulls: []string{"0", "0.00"}}} {
			slow, _ := convert.New(shards.Column{Type: columnType}, source, shards.PlainText, convert.Options{Typed: true})
			quick, _ := convert.New(shards.Column{Type: columnType}, source, shards.PlainText, convert.Options{Typed: true})
			for range 1500 {
				p := printers[random.IntN(len(printers))]
				text, _ := p.Print(nil, randomValue(random)[:p.width])
				quick.Expect(p.MySQL)
				got, altered, err := quick.Convert(text)
				if quick.Passes(text) {
					got, altered, err, passed = text, false, nil, passed+1
				}
				want, wantAltered, wantErr := slow.Convert(text)
				if string(got) != string(want) || altered != wantAltered || (err == nil) != (wantErr == nil) {
					t.Fatalf("%s of %s in %s gave %q, %v; want %q, %v", text, p.MySQL, name, got, err, want, wantErr)
				}
			}
		}
	}
	if passed < 150 {
		t.Errorf("only %d values passed as they were", passed)
	}
}
