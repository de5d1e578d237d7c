// Package mask keeps what a job masks out of a row's other columns, and out of messages. It tells from the columns'
// expressions which fields are masked, and makes of each mask a rule for the whole row.
package mask

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stageload/stage/specs"
	"stageload/transform/logformat"
)

// Rules are what a spec's masks do to its rows.
type Rules struct {
	// Masks lists the masked fields.
	Masks []specs.Mask
	// Exposed lists the fields that would be masked if no column stored them.
	Exposed []string

	spec   specs.Spec
	format logformat.Format
	uses   []use
	isLog  bool

	values  []valueRule
	params  []paramRule
	queries []int // the fields whose queries are dropped
	// wordFields are the masked fields that are neither addresses nor URLs, such as names and numbers.
	wordFields []int
}

// valueRule replaces a field's value wherever else it stands.
type valueRule struct {
	field int
	// calls make the replacement. Without any, that is Placeholder.
	calls []step
	// isAddress says to look for the addresses in the value, and isClient for all other clients' too.
	isAddress, isClient bool
}

// paramRule removes a parameter that a field's mask removes.
type paramRule struct {
	field int
	name  string
}

// Find returns the rules of a spec whose expressions compile. It refuses a spec in which one
// column plainly holds what another masks.
func Find(spec specs.Spec, format logformat.Format) (*Rules, error) {
	r := &Rules{spec: spec, format: format, isLog: !format.IsData()}
	for column := range spec.Sources {
		if err := r.addUses(column); err != nil {
			return nil, err
		}
	}
	for field := range format.Columns {
		if uses := r.usesOf(field); isMasked(uses, r.contentOf(field)) {
			r.Masks = append(r.Masks, r.addRules(field, uses))
		} else if slices.ContainsFunc(uses, func(u use) bool { return u.calls(maskIP, hmac) }) {
			r.Exposed = append(r.Exposed, format.Columns[field].Name)
		}
	}
	return r, r.checkCopies()
}

func (r *Rules) addUses(column int) error {
	c, source := r.spec.Layout.Columns[column], r.spec.Sources[column]
	if source.Value == "" {
		if source.Constant != nil {
			r.addBlank(column)
		} else if !c.LineID {
			r.uses = append(r.uses, use{column: column, field: r.fieldNamed(source.Field)})
		}
		return nil
	}
	flows, err := flowsOf(source.Value)
	if len(flows) == 0 {
		r.addBlank(column)
	}
	for _, f := range flows {
		field := r.fieldNamed(f.name)
		r.uses = append(r.uses, use{column: column, field: field, through: f.through, isOwn: field == r.fieldNamed(c.Name)})
	}
	return err
}

// addBlank notes a column that reads no field. It hides the field of its name, if that is a client's address.
func (r *Rules) addBlank(column int) {
	if field := r.fieldNamed(r.spec.Layout.Columns[column].Name); field >= 0 && r.contentOf(field) == addresses {
		r.uses = append(r.uses, use{column: column, field: field, through: []step{{name: condition}}, isOwn: true})
	}
}

func (r *Rules) fieldNamed(name string) int {
	if field, err := r.format.FieldIndex(name); err == nil {
		return field
	}
	return -1
}

// usesOf returns the uses of a field, first those by the column of its name.
func (r *Rules) usesOf(field int) []use {
	uses := slices.DeleteFunc(slices.Clone(r.uses), func(u use) bool { return u.field != field })
	return slices.Concat(slices.DeleteFunc(slices.Clone(uses), func(u use) bool { return !u.isOwn }), slices.DeleteFunc(uses, func(u use) bool { return u.isOwn }))
}

func (r *Rules) contentOf(field int) content {
	return contentOf(r.format.Columns[field].Name, r.isLog)
}

// isMasked judges a field by its uses. Tidying a value hides nothing, and a URL that is split into path and query is kept whole.
func isMasked(uses []use, content content) bool {
	some := func(test func(use) bool) bool { return slices.ContainsFunc(uses, test) }
	switch {
	case some(func(u use) bool { return u.isJust() }):
		return false
	case some(func(u use) bool { return u.has(step.masks) }):
		return true
	case some(func(u use) bool { return u.isJust(urlPath) }) && some(func(u use) bool { return u.isJust(urlQuery) }),
		some(func(u use) bool { return u.isOwn && u.keepsWhole() }):
		return false
	default:
		return some(func(u use) bool { return u.isOwn && (u.isOpen() || content == addresses) })
	}
}

// addRules adds the rules of a masked field, and describes them.
func (r *Rules) addRules(field int, uses []use) specs.Mask {
	mask := specs.Mask{Field: r.format.Columns[field].Name}
	rule, ok := r.valueRuleOf(field, uses)
	if ok {
		r.values = append(r.values, rule)
		mask.Becomes, mask.AllClients = rule.expression(), rule.isClient
	}
	for _, u := range uses {
		for _, name := range u.hiddenParams() {
			if !slices.Contains(mask.Params, name) {
				r.params = append(r.params, paramRule{field: field, name: name})
				mask.Params = append(mask.Params, name)
			}
		}
	}
	keepsQuery := slices.ContainsFunc(uses, func(u use) bool { return u.isOpen() && !u.calls(urlPath, urlHost, urlParam) })
	if !keepsQuery && slices.ContainsFunc(uses, func(u use) bool { return u.isOwn && u.calls(urlPath, urlHost) }) {
		r.queries = append(r.queries, field)
		mask.Queries = true
	}
	if !rule.isAddress && (ok || !r.contentOf(field).isURL() && mask.Params == nil && !mask.Queries) {
		r.wordFields = append(r.wordFields, field)
	}
	return mask
}

// valueRuleOf returns the rule for a field's whole value, if it has one.
func (r *Rules) valueRuleOf(field int, uses []use) (valueRule, bool) {
	content := r.contentOf(field)
	rule := valueRule{field: field, isAddress: content == addresses}
	for _, u := range uses {
		if calls := u.replacement(); calls != nil && rule.calls == nil {
			rule.calls = calls
		}
		rule.isAddress = rule.isAddress || u.has(step.takesAddress)
	}
	rule.isClient = rule.isAddress && (content.hasAddresses() || content == anyText && !r.isLog)
	return rule, rule.calls != nil || rule.isAddress && !slices.ContainsFunc(uses, use.keepsAddress)
}

// expression spells the replacement, with an ellipsis for the value.
func (rule valueRule) expression() string {
	if rule.calls == nil {
		return strconv.Quote(Placeholder)
	}
	text := "…"
	for _, call := range rule.calls {
		for _, constant := range call.constants {
			text += fmt.Sprintf(", %d", constant.Int)
		}
		text = call.name + "(" + text + ")"
	}
	return text
}

// checkCopies refuses a column that is there to hold a secret.
func (r *Rules) checkCopies() error {
	for _, u := range r.uses {
		if secret, field := r.secretIn(u); secret != "" {
			return fmt.Errorf("the column %s holds %s, which the job masks in %s; to keep it secret, leave out that column or put hmac() "+
				"around its value; to keep it as it is, do not mask it", r.spec.Layout.Columns[u.column].Name, secret, r.format.Columns[field].Name)
		}
		for _, rule := range r.params {
			if u.field == rule.field && u.isOpen() && u.cutsBlindly() && !slices.Contains(u.hiddenParams(), rule.name) {
				return fmt.Errorf("the column %s may cut the parameter %s out of %s, in which the job masks it; in its value, write url_without(%[3]s, %[2]q) for %[3]s",
					r.spec.Layout.Columns[u.column].Name, rule.name, r.format.Columns[u.field].Name)
			}
		}
	}
	return nil
}

// secretIn names the secret that a use plainly copies, if any, and the field whose mask hides it.
func (r *Rules) secretIn(u use) (secret string, field int) {
	if !u.isOpen() {
		return "", 0
	}
	if u.isJust() && slices.ContainsFunc(r.usesOf(u.field), func(own use) bool { return own.isOwn && own.has(step.masks) }) {
		return "the whole value", u.field
	}
	for _, rule := range r.params {
		if u.picksParam(rule.name) {
			return "the parameter " + rule.name, rule.field
		}
	}
	if len(r.queries) > 0 && u.calls(urlQuery) && !u.calls(urlParam) {
		return "a URL's query", r.queries[0]
	}
	// Only an address is sure to be known again, and only as it was spelled.
	escapes := func(rule valueRule) bool {
		return rule.field == u.field && (!rule.isAddress || u.calls("lower", "upper", "replace"))
	}
	if !u.isOwn && u.keepsWhole() && slices.ContainsFunc(r.values, escapes) {
		return "the whole value", u.field
	}
	return "", 0
}

// MayMask reports whether some columns may mask a field, whatever the format turns out to be.
func MayMask(columns []specs.Column) bool {
	return slices.ContainsFunc(columns, func(c specs.Column) bool {
		content := contentOf(c.Name, true)
		flows, _ := flowsOf(c.Source.Value) // a wrong expression stops the job before any input is read
		var uses []use
		for _, f := range flows {
			uses = append(uses, use{through: f.through, isOwn: strings.EqualFold(f.name, c.Name)})
		}
		isBlank := len(flows) == 0 && (c.Source.Value != "" || c.Source.Constant != nil)
		return isBlank && content == addresses || slices.ContainsFunc(uses, func(u use) bool { return isMasked([]use{u}, content) })
	})
}
