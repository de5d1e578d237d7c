package specs

import (
	"slices"
	"strings"
)

// Masking is what a spec's columns mask. It follows from their expressions, and is recorded for the commands that compile none.
type Masking struct {
	Masks []Mask `json:"fields,omitempty"`
	// Exposed are the fields that one column hides and another stores as they are, so that they are not masked.
	Exposed []string `json:"exposed,omitempty"`
	// MaskIn are the columns in which a masked name or number means the same, and LookAlike those in which it does not.
	MaskIn    []string `json:"mask_in,omitempty"`
	LookAlike []string `json:"look_alike,omitempty"`
	// KeepsRejectText says that the user wants the text of rejects and skipped lines all the same.
	KeepsRejectText bool `json:"keeps_reject_text,omitempty"`
	// AfterFile is the last file number that was given before the stage masked as much as now.
	AfterFile int `json:"after_file,omitempty"`
}

// Mask is a masked field, and what that does to a row's other columns.
type Mask struct {
	Field string `json:"field"`
	// Becomes is an expression for what takes the place of the field's value, or "" if nothing does.
	Becomes string `json:"becomes,omitempty"`
	// AllClients says that the same happens to every client's address.
	AllClients bool `json:"all_clients,omitempty"`
	// Params are the parameters that URLs lose.
	Params []string `json:"parameters,omitempty"`
	// Queries says that URLs lose their whole queries.
	Queries bool `json:"queries,omitempty"`
}

// covers reports whether a mask hides all that another does, in whatever form.
func (m Mask) covers(other Mask) bool {
	isKept := func(param string) bool {
		return !slices.ContainsFunc(m.Params, func(own string) bool { return strings.EqualFold(own, param) })
	}
	return m.Field == other.Field && (m.Becomes != "" || other.Becomes == "") && (m.AllClients || !other.AllClients) &&
		(m.Queries || m.Becomes != "" || !other.Queries && !slices.ContainsFunc(other.Params, isKept))
}

// Beyond returns the fields of which it hides something that another masking does not.
func (m Masking) Beyond(other Masking) (fields []string) {
	for _, mask := range m.Masks {
		if !slices.ContainsFunc(other.Masks, func(theirs Mask) bool { return theirs.covers(mask) }) {
			fields = append(fields, mask.Field)
		}
	}
	return fields
}

// MayHideMore reports whether rows or rejects that were staged under another masking may hold what this one hides.
func (m Masking) MayHideMore(other Masking) bool {
	isNew := func(mask Mask) bool {
		return !slices.ContainsFunc(other.Masks, func(theirs Mask) bool { return theirs.covers(mask) && theirs.Becomes == mask.Becomes })
	}
	isNewColumn := func(column string) bool { return !other.MasksIn(column) }
	return slices.ContainsFunc(m.Masks, isNew) || slices.ContainsFunc(m.MaskIn, isNewColumn) || m.HidesText() && !other.HidesText()
}

// MasksIn reports whether a column is among MaskIn.
func (m Masking) MasksIn(column string) bool { return slices.Contains(m.MaskIn, column) }

// LooksAlike reports whether a column is among LookAlike.
func (m Masking) LooksAlike(column string) bool { return slices.Contains(m.LookAlike, column) }

// IsOn reports whether any field is masked.
func (m Masking) IsOn() bool { return len(m.Masks) > 0 }

// HidesText reports whether rejects and messages must go without the text of lines.
func (m Masking) HidesText() bool { return m.IsOn() && !m.KeepsRejectText }

// PlacesRowsBy reports whether a column keys or routes the rows, so that no mask of another column may change it.
func (s Spec) PlacesRowsBy(column int) bool { return s.keysOrRoutesBy(s.Layout.Columns[column].Name) }
