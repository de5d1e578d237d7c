package ledgercopy

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// droppedText are the fields that can hold a line's text.
var droppedText = []string{
	"ledger.Outcome.Note", "ledger.Outcome.Causes", "ledger.Extent.State", "ledger.Assumptions.UnreadFields",
	"chunk.Chunk.FirstKey", "chunk.Chunk.LastKey",
	"upkeep.Outline.FirstKey", "upkeep.Outline.LastKey",
}

const canary = "canary"

// plant fills a value, with the canary in each text that is not allowed. It returns the fields that got one.
func plant(v reflect.Value, field string) (planted []string) {
	switch v.Kind() {
	case reflect.Struct:
		for f, value := range v.Fields() {
			if f.IsExported() && !slices.Contains(allowedText[v.Type()], f.Name) {
				planted = append(planted, plant(value, v.Type().String()+"."+f.Name)...)
			}
		}
		return planted
	case reflect.String:
		v.SetString(canary)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		planted = plant(v.Elem(), field)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		planted = plant(v.Index(0), field)
	default: // It holds no text.
	}
	if isText(v.Type()) {
		return []string{field}
	}
	return planted
}

func TestEveryTextIsAllowedOrDropped(t *testing.T) {
	var c content
	for _, field := range slices.Compact(slices.Sorted(slices.Values(plant(reflect.ValueOf(&c).Elem(), "")))) {
		if !slices.Contains(droppedText, field) {
			t.Errorf("%s can hold text, and recover would lose it: add it to allowedText if it never holds a secret or a line's text, "+
				"and else to droppedText", field)
		}
	}
	d, err := newDocument(c)
	if text, _ := json.Marshal(d.content); err != nil || len(text) == 0 || strings.Contains(string(text), canary) {
		t.Errorf("the copy is %s, %v", text, err)
	}
	if c.Manifest.Chunks[0].FirstKey[0] != canary || c.Entry.Parts[0][0].From.State != canary {
		t.Error("the stage's own documents were changed")
	}
	if again, err := newDocument(d.content); err != nil || again.Hash != d.Hash {
		t.Errorf("a recovered document has another copy: %+v, %v", again, err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"entry":{"version":2,"number":1}}`))
	f.Add([]byte(`{"manifest":{"version":2,"batch":1,"part":1,"chunks":[{"file":"*"}]},"hashes":["a"],"checksums":[1],"sizes":[[1,2]],"ids":[[1,0]],"shards":[3]}`))
	f.Add([]byte(`{"lost":[{"shard":1}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		d, err := parse(text)
		if err != nil {
			return
		}
		body, err := d.Encode()
		if err != nil {
			t.Fatal(err)
		}
		if again, err := Decode(d.Key, body); err != nil || again.Key != d.Key {
			t.Errorf("%s became %+v, %v", text, again, err)
		}
	})
}
