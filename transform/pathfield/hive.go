package pathfield

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"stageload/shards"
	"stageload/stage/ledger"
)

// hiveNull is what Hive and Spark write in a folder's name for NULL.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// hiveEscapes are all that Hive decodes. Any other % stands for itself, and so does +.
var hiveEscapes = regexp.MustCompile(`(?:%[0-9A-Fa-f]{2})+`)

// hiveValues returns the distinct values that the folders of a path give a key.
func hiveValues(fileURL, name string) (values []ledger.PathValue) {
	folders, _ := path.Split(fileURL)
	for folder := range strings.SplitSeq(folders, "/") {
		key, text, isPair := strings.Cut(folder, "=")
		if !isPair || !shards.MatchesField(name, unescapeHive(key)) {
			continue
		}
		value := ledger.PathValue{IsNull: true}
		if text != hiveNull {
			value = ledger.PathValue{Text: unescapeHive(text)}
		}
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// HiveKeys returns the keys of the key=value folders in a path, outermost first.
func HiveKeys(fileURL string) (keys []string) {
	folders, _ := path.Split(fileURL)
	for folder := range strings.SplitSeq(folders, "/") {
		key, _, isPair := strings.Cut(folder, "=")
		key = unescapeHive(key)
		if isPair && key != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func unescapeHive(text string) string {
	return hiveEscapes.ReplaceAllStringFunc(text, func(escapes string) string {
		decoded, _ := url.PathUnescape(escapes) // these are well formed
		return decoded
	})
}
