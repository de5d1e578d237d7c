package mask

import (
	"bytes"
	"fmt"
	"net/netip"
	"slices"

	"stageload/transform/logformat"
	"stageload/transform/mask/rewrite"
	"stageload/transform/shape/funcs"
	"stageload/transform/shape/funcs/address"
)

// Masker applies the rules to records. It is for one goroutine, and allocates nothing per record.
type Masker struct {
	*Rules
	targets      []target
	alwaysMasked []target   // those that are masked even in a clean record
	replacers    []replacer // for each of Rules.values
	client       *replacer  // for any client's address, or nil
	lists        []int      // the indexes of the values that have further clients' addresses, and nothing else
	names        [][]byte   // of Rules.params
	nameTexts    []string   // the same
	// hasOddNames says that a parameter's name may be spelled in ways that no quick test finds.
	hasOddNames bool
	editor      rewrite.Editor

	// These are the secrets of the record at hand.
	addresses []ownAddress
	known     []netip.Addr // the same, or none if the record is clean
	words     []word
	removed   [][][]byte // the values of each of Rules.params
	tokens    []byte     // backs those
	record    logformat.Record
	scratch   []byte

	joined []byte  // all its targets' values
	at     *target // that is being masked
	err    error   // the first of a replacer's
}

type replacer struct {
	valueRule
	calls []funcs.Call
}

type ownAddress struct {
	netip.Addr
	needle rewrite.Needle
	by     *replacer
	// isListed says that it is from another field than the masked one, and so may be a proxy's.
	isListed bool
}

// word is a secret that is replaced where it stands whole.
type word struct {
	text, needle []byte
	distinction  distinction
	isHostName   bool      // it stands where an address would
	by           *replacer // or nil for Placeholder
}

// NewMasker returns a masker for records that have each column's value at one of some indexes, or nil if no rule
// reaches another column.
func (r *Rules) NewMasker(env *funcs.Env, indexes []int) (*Masker, error) {
	if len(r.values)+len(r.params)+len(r.queries)+len(r.spec.Masking.MaskIn) == 0 {
		return nil, nil
	}
	m := &Masker{Rules: r, replacers: make([]replacer, len(r.values)), removed: make([][][]byte, len(r.params))}
	for i, rule := range r.values {
		var err error
		if m.replacers[i], err = newReplacer(rule, env); err != nil {
			return nil, err
		}
		if rule.isClient && m.client == nil {
			m.client = &m.replacers[i]
		}
	}
	for _, rule := range r.params {
		m.nameTexts = append(m.nameTexts, rule.name)
		m.names = append(m.names, []byte(rule.name))
		m.hasOddNames = m.hasOddNames || !rewrite.IsPlainName([]byte(rule.name))
	}
	m.addTargets(indexes)
	return m, nil
}

func newReplacer(rule valueRule, env *funcs.Env) (replacer, error) {
	r := replacer{valueRule: rule}
	for _, call := range rule.calls {
		f, _ := funcs.Lookup(call.name)
		bound, err := f.Bind(env, call.constants)
		if err != nil {
			return r, fmt.Errorf("%s: %w", call.name, err)
		}
		r.calls = append(r.calls, bound)
	}
	return r, nil
}

// addTargets finds the columns that may hold a secret.
func (m *Masker) addTargets(indexes []int) {
	for column, index := range indexes {
		isTaken := slices.ContainsFunc(m.targets, func(t target) bool { return t.index == index })
		if t, ok := m.targetOf(column); ok && !isTaken {
			t.index = index
			m.targets = append(m.targets, t)
			if t.isDropped || t.isExtra || t.holdsMasked || t.param >= 0 || m.client != nil && (t.content.hasAddresses() || t.mayBeClient) {
				m.alwaysMasked = append(m.alwaysMasked, t)
			}
			if m.client != nil && t.content == addresses && t.ownField < 0 {
				m.lists = append(m.lists, index)
			}
		}
	}
}

// Apply masks a record in place, and returns how many of its values that has replaced. It does not change the bytes of any.
func (m *Masker) Apply(record logformat.Record) (replaced int64, err error) {
	m.editor.Reset()
	m.findSecrets(record)
	targets := m.targets
	m.known = m.known[:0]
	if m.isClean(record) {
		targets = m.alwaysMasked
	} else {
		for i := range m.addresses {
			m.known = append(m.known, m.addresses[i].Addr)
		}
	}
	for i := range targets {
		m.at = &targets[i]
		was := record[m.at.index]
		if len(was) == 0 && !m.at.isDropped {
			continue
		}
		record[m.at.index] = m.mask(was)
		if bytes.Equal(was, record[m.at.index]) {
			continue
		}
		if m.at.errChange != nil {
			return 0, m.at.errChange
		}
		replaced++
	}
	return replaced, m.err
}

// isClean quickly reports whether no target has a masked parameter or one of the record's own secrets. Most records are
// so, and one search of all their values is much faster than one of each.
func (m *Masker) isClean(record logformat.Record) bool {
	if len(m.queries)+len(m.words) > 0 || m.hasOddNames {
		return false
	}
	joined := m.joined[:0]
	for i := range m.targets {
		if value := record[m.targets[i].index]; len(value) > 0 {
			joined = append(append(joined, value...), '\n')
		}
	}
	m.joined = joined
	return !rewrite.HasOddEscapes(joined) && !m.hasNeedle(joined) && (len(m.names) == 0 || !rewrite.MayHaveParam(joined, m.names))
}

func (m *Masker) mask(value []byte) []byte {
	t := m.at
	switch {
	case t.isDropped:
		return nil
	case t.param >= 0 && m.isRemoved(t.param, value):
		return placeholder
	case t.isExtra:
		value = m.editor.Members(value, m.replaceMember)
	case t.mayBeClient && m.client != nil:
		if _, ok := address.First(value); ok && !hasWebPort(value) {
			return m.editor.Addresses(value, nil, func(a rewrite.Address) []byte { return m.replace(m.client, a.Text) })
		}
	}
	isOdd := rewrite.HasOddEscapes(value)
	if len(m.queries) > 0 && t.isOfRequest {
		value = m.editor.WithoutQueries(value, t.syntax)
	}
	if len(m.names) > 0 && (isOdd || m.hasOddNames || rewrite.MayHaveParam(value, m.names)) {
		value = m.editor.WithoutParams(value, m.nameTexts, t.syntax)
	}
	if m.client != nil && t.content.hasAddresses() || len(m.known) > 0 && (isOdd || m.hasNeedle(value)) {
		value = m.editor.Addresses(value, m.known, m.replaceAddress)
	}
	for i := range m.words {
		if w := &m.words[i]; m.reaches(w) && (isOdd || bytes.Contains(value, w.needle)) {
			value = m.editor.Word(value, w.text, m.matchOf(w), func() []byte { return m.replace(w.by, w.text) })
		}
	}
	if t.holdsMasked {
		value = m.withoutWordFields(value)
	}
	return value
}

func (m *Masker) matchOf(w *word) rewrite.Match {
	switch {
	case w.distinction == unique || w.isHostName:
		return rewrite.Anywhere
	case m.at.looksAlike:
		return rewrite.NotAsSite
	default:
		return rewrite.NotAsHost
	}
}

// withoutWordFields replaces every masked name and number of the record, however short it is.
func (m *Masker) withoutWordFields(value []byte) []byte {
	for _, field := range m.wordFields {
		var by *replacer
		if at := slices.IndexFunc(m.values, func(rule valueRule) bool { return rule.field == field }); at >= 0 {
			by = &m.replacers[at]
		}
		if text := bytes.TrimSpace(m.record[field]); field != m.at.ownField && isTelling(text) {
			value = m.editor.Word(value, text, rewrite.InAnyCase, func() []byte { return m.replace(by, text) })
		}
	}
	return value
}

// hasWebPort reports whether an address ends in a port at which web servers listen, and so is no client's.
func hasWebPort(value []byte) bool {
	if bytes.Count(value, []byte(":")) != 1 && value[0] != '[' {
		return false
	}
	port := string(value[bytes.LastIndexByte(value, ':')+1:])
	return port == "80" || port == "443" || port == "8080" || port == "8443"
}

// hasNeedle reports whether a value that has no odd escapes may have one of the record's own addresses.
func (m *Masker) hasNeedle(value []byte) bool {
	for i := range m.addresses {
		if m.addresses[i].needle.IsIn(value) {
			return true
		}
	}
	return false
}

func (m *Masker) replaceAddress(a rewrite.Address) []byte {
	var by *replacer
	if m.at.content.hasAddresses() && !a.MayBeVersion {
		by = m.client
	}
	for i := range m.addresses {
		if own := &m.addresses[i]; own.Addr == a.Addr && (!own.isListed || m.at.isOfRequest && m.at.content != serverText) {
			by = own.by
			break
		}
	}
	if by == nil || by.field == m.at.ownField {
		return nil
	}
	return m.replace(by, a.Text)
}

// reaches reports whether a word is looked for in the value at hand.
func (m *Masker) reaches(w *word) bool {
	content := m.at.content
	switch {
	case w.by != nil && w.by.field == m.at.ownField:
		return false
	case w.isHostName:
		return content.hasAddresses() || content != serverText && bytes.IndexByte(w.text, '.') >= 0
	default:
		return w.distinction == unique || content.isFromClient()
	}
}

var placeholder = []byte(Placeholder)

func (m *Masker) replace(by *replacer, text []byte) []byte {
	if by == nil || len(by.calls) == 0 {
		return placeholder
	}
	for _, call := range by.calls {
		result, err := call(text)
		if err != nil {
			m.err = err
		}
		text = result.Text
		if text == nil {
			return placeholder
		}
	}
	return text
}
