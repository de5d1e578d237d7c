package tabular

import (
	"bytes"
	"fmt"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
)

// UnlessStaged follows a remedy that changes values, which a stage with rows refuses.
const UnlessStaged = " (with another --stage, if this one has rows)"

// DoubtHive refuses a sample whose first line has Hive's separator, unless the job names a separator or a dialect.
func DoubtHive(d specs.Dialect, sample []byte) error {
	if line, _, _ := bytes.Cut(sample, []byte("\n")); d.Name != "" || d.FieldsTerminatedBy != nil || bytes.IndexByte(line, 1) < 0 {
		return nil
	}
	return logformat.InputError(`the first line has the byte \001, which may separate fields or be data; if Hive wrote the file, use --dialect hive; ` +
		"otherwise name the separator with --fields-terminated-by")
}

// BinaryFields returns the fields that fill binary columns, which do not say how bytes are written.
func BinaryFields(uses []logformat.Use) (fields []int) {
	for field, use := range uses {
		if use.Binary && !use.NamesBytes {
			fields = append(fields, field)
		}
	}
	return fields
}

// SpelledBinary is the doubt about a value for a binary column that is written as a dialect spells bytes.
func SpelledBinary(field string, value []byte, asSpelled, asItStands string) error {
	return logformat.InputError(fmt.Sprintf("the field %q is %s, which may spell the bytes for its binary column, or be those bytes; "+
		"if it spells them, use %s%s; otherwise add %s", field, shards.Excerpt(value), asSpelled, UnlessStaged, asItStands))
}
