package stage

import (
	"bytes"
	"reflect"
	"testing"

	"stageload/shards"
)

// fill gives every field below v a value that is not zero. With toZero, a pointer points to zero.
func fill(t *testing.T, v reflect.Value, toZero bool) {
	t.Helper()
	if !v.CanSet() {
		t.Fatalf("a checkpoint cannot keep an unexported field of the type %s", v.Type())
	}
	switch v.Kind() {
	case reflect.Struct:
		if v.Addr().MethodByName("UnmarshalText").IsValid() {
			return // Not every value of it has a text.
		}
		for i := range v.NumField() {
			fill(t, v.Field(i), toZero)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		if !toZero {
			fill(t, v.Elem(), toZero)
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		}
		for i := range v.Len() {
			fill(t, v.Index(i), toZero)
		}
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(t, key, toZero)
		if !toZero {
			fill(t, value, toZero)
		}
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(7).Convert(v.Type()))
	}
}

func TestTheCheckpointKeepsEveryField(t *testing.T) {
	for _, toZero := range []bool{false, true} {
		var sum Summary
		for field, value := range reflect.ValueOf(&sum).Elem().Fields() {
			if field.Name != "Pending" && field.Name != "dormant" { // A checkpoint ends before the first unfinished batch.
				fill(t, value, toZero)
			}
		}
		text := shards.VarCharOf(9)
		for i := range 2 {
			sum.Spec.Layout.Columns[i].Type, sum.Spec.Asked[i].Type = text, text
		}
		sum.Inputs[0].Lost, sum.Inputs[1].Lost = false, false
		var err error
		if sum.dormant, err = newDormantInputs(sum.Inputs); err != nil {
			t.Fatal(err)
		}
		var file bytes.Buffer
		if err := encodeCheckpoint(&file, sum); err != nil {
			t.Fatal(err)
		}
		if _, err := decodeCheckpoint(bytes.NewReader(file.Bytes()[:file.Len()-1]), false); err == nil {
			t.Error("a checkpoint that is cut short is read")
		}
		got, err := decodeCheckpoint(&file, false)
		if err != nil || !reflect.DeepEqual(*got, sum) {
			t.Fatalf("got  %+v, %v\nwant %+v", got, err, sum)
		}
		if woken := got.dormant.Wake(); !reflect.DeepEqual(woken, sum.Inputs) {
			t.Errorf("woke %+v\nwant %+v", woken, sum.Inputs)
		}
	}
}
