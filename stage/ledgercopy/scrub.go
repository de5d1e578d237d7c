package ledgercopy

import (
	"reflect"
	"slices"

	"stageload/shards"
	"stageload/shards/rule"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/fingerprint"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/stage/upkeep"
)

// allowedText lists the fields that can hold text and that the copy keeps: settings, the names of
// files and columns, and hashes. Any other such field is left empty, however deep it lies.
var allowedText = map[reflect.Type][]string{
	reflect.TypeFor[ledger.Batch]():      {"Compression"},
	reflect.TypeFor[specs.Spec]():        {"ID", "Where"},
	reflect.TypeFor[specs.FromTable]():   {"Ignored"},
	reflect.TypeFor[specs.Mask]():        {"Field", "Becomes", "Params"},
	reflect.TypeFor[specs.Masking]():     {"Exposed", "MaskIn", "LookAlike"},
	reflect.TypeFor[specs.Zones]():       {"Table"},
	reflect.TypeFor[specs.InputFormat](): {"Format", "LogFormat", "FurtherLogFormats", "Pattern", "Timezone", "TimezoneOrigin", "Encoding", "Fields", "TotalRows"},
	reflect.TypeFor[specs.Wrapping]():    {"Wrapper", "Stderr", "Programs", "Others"},
	reflect.TypeFor[specs.Dialect]():     {"Name", "Null", "FieldsTerminatedBy", "FieldsEnclosedBy", "FieldsEscapedBy", "LinesStartingBy", "LinesTerminatedBy"},
	reflect.TypeFor[specs.Statement]():   {"Charset", "Collation", "Set"},
	reflect.TypeFor[specs.DumpColumn]():  {"Charset"},
	reflect.TypeFor[specs.PathFields]():  {"Pattern", "Used", "Folders"},
	reflect.TypeFor[specs.Source]():      {"Field", "Constant", "Value", "Nulls", "Default", "Layout", "Thousands", "Bits", "Bytes"},
	reflect.TypeFor[specs.Resources]():   {"Key", "AgentRules"},
	reflect.TypeFor[specs.GeoDatabase](): {"Function", "Type", "Built", "SHA256"},
	reflect.TypeFor[shards.Layout]():     {"Table", "PrimaryKey", "Indexes", "PartitionBy"},
	reflect.TypeFor[shards.Column]():     {"Name", "Type"},
	reflect.TypeFor[shards.Routing]():    {"By", "Rule"},
	reflect.TypeFor[shards.Topology]():   {"Template", "By", "Rule"},
	reflect.TypeFor[rule.Params]():       {"Values", "Begin", "End", "Timezone", "KeyRanges", "Rounding"},

	reflect.TypeFor[ledger.Input]():       {"URL", "Identity", "Head", "FirstURL", "OnChange", "FollowsURL"},
	reflect.TypeFor[ledger.Upload]():      {"OnDuplicate", "Statement"},
	reflect.TypeFor[ledger.PathValue]():   {"Text"},
	reflect.TypeFor[ledger.FileVersion](): {"URL"},
	reflect.TypeFor[store.Version]():      {"Tag"},
	reflect.TypeFor[ledger.Extent]():      {"Hash"},
	reflect.TypeFor[ledger.OpenLine]():    {"Hash", "WholeHash"},
	reflect.TypeFor[ledger.Outcome]():     {"Verdict", "Outline"},
	reflect.TypeFor[fingerprint.Sample](): {"Head", "Spaced", "Tail"},
	reflect.TypeFor[chunk.Chunk]():        {"File", "Hash"},
	reflect.TypeFor[upkeep.LostChunk]():   {"Hash", "Loader"},
}

// scrubbed returns the content with only the text that is allowed. It does not change c.
func scrubbed(c content) content {
	scrub(reflect.ValueOf(&c).Elem())
	return c
}

// scrub copies whatever it changes behind a pointer or a slice.
func scrub(v reflect.Value) {
	switch {
	case v.Kind() == reflect.Struct:
		scrubStruct(v)
	case v.IsZero():
	case isText(v.Type()):
		v.SetZero()
	case v.Kind() == reflect.Pointer:
		own := reflect.New(v.Type().Elem())
		own.Elem().Set(v.Elem())
		scrub(own.Elem())
		v.Set(own)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			scrub(v.Index(i))
		}
	}
}

func scrubStruct(v reflect.Value) {
	defer standIn(v)()
	allowed := allowedText[v.Type()]
	for field, value := range v.Fields() {
		if field.IsExported() && !slices.Contains(allowed, field.Name) {
			scrub(value)
		}
	}
}

// isText reports whether a value can hold text other than in the fields of structs that scrub visits.
func isText(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.String, reflect.Interface:
		return true
	case reflect.Slice, reflect.Pointer:
		return t.Elem().Kind() == reflect.Uint8 || isText(t.Elem())
	case reflect.Map:
		return holdsText(t.Key()) || holdsText(t.Elem())
	case reflect.Array:
		return t.Elem().Kind() == reflect.Uint8 || holdsText(t.Elem())
	default:
		return false
	}
}

// holdsText is isText with the fields of structs.
func holdsText(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Struct:
		return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return holdsText(f.Type) })
	case reflect.Slice, reflect.Pointer:
		return isText(t) || holdsText(t.Elem())
	default:
		return isText(t)
	}
}

// standIn looks at a struct before it is scrubbed. It returns a function that then fills in what
// stands for the text that a recovered stage cannot do without.
func standIn(v reflect.Value) (fill func()) {
	switch x := v.Addr().Interface().(type) {
	case *ledger.Extent:
		if x.State != "" {
			return func() { x.State = ledger.UnknownState }
		}
	case *ledger.Outcome:
		if x.Note != "" {
			return func() { x.Note = generalNote(x) }
		}
	case *ledger.Assumptions:
		*x = x.WithoutNames()
	}
	return func() {}
}

// generalNote stands for an outcome's note, which may quote its lines.
func generalNote(o *ledger.Outcome) string {
	switch {
	case o.DeletedLine > 0:
		return stage.DeletedReason
	case o.Lost:
		return "it is gone or replaced; put it back among the inputs, or give it up with stageload withdraw --lost"
	case o.Repeats:
		return "it repeats lines that are staged; take those out of it, or give it up with stageload withdraw"
	default:
		return "the reason was lost with the stage; the next run judges it again"
	}
}
