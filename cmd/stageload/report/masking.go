package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"stageload/stage/specs"
)

// printMasking names the masked fields, so that no value changes unannounced.
func printMasking(w io.Writer, m specs.Masking) {
	for _, field := range m.Exposed {
		fmt.Fprintf(w, "warning   %s is not masked, since a column stores it as it is; to mask it, compute that column or leave it out\n", field)
	}
	if !m.IsOn() {
		return
	}
	heading := "masked"
	for _, mask := range m.Masks {
		fmt.Fprintf(w, "%-9s %s; %s\n", heading, mask.Field, cmp.Or(effectsOf(mask), "other columns stay as they are"))
		heading = ""
	}
	if len(m.MaskIn) > 0 {
		fmt.Fprintf(w, "          every masked name and number is replaced in %s, as --mask-in asks\n", strings.Join(m.MaskIn, ", "))
	}
	if len(m.LookAlike) > 0 {
		fmt.Fprintf(w, "          what only looks like a masked value stays in %s, as --look-alike asks\n", strings.Join(m.LookAlike, ", "))
	}
	if m.KeepsRejectText {
		fmt.Fprintln(w, "          rejects keep their text unmasked, as --keep-reject-text asks")
	} else {
		fmt.Fprintln(w, "          rejects keep no text")
	}
	if m.AfterFile > 0 {
		fmt.Fprintf(w, "          rows and rejects that were staged before, up to file %d, still hold what they held\n", m.AfterFile)
	}
}

// effectsOf says what a mask does to a row's other columns, or is "" if nothing.
func effectsOf(mask specs.Mask) string {
	var effects []string
	switch {
	case mask.AllClients:
		effects = append(effects, "every client's address in a row becomes "+mask.Becomes)
	case mask.Becomes != "":
		effects = append(effects, "where another column surely repeats its value, that becomes "+mask.Becomes)
	}
	switch {
	case mask.Queries:
		effects = append(effects, "every URL of a request loses its query")
	case len(mask.Params) > 0:
		effects = append(effects, "every column loses the parameter "+strings.Join(mask.Params, ", "))
	}
	return strings.Join(effects, "; ")
}
