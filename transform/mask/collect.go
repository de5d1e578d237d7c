package mask

import (
	"bytes"
	"net/netip"
	"slices"

	"stageload/transform/logformat"
	"stageload/transform/mask/rewrite"
	"stageload/transform/shape/funcs/address"
	"stageload/transform/shape/funcs/urltext"
)

// findSecrets collects a record's own secrets, which are then looked for in its other values.
func (m *Masker) findSecrets(record logformat.Record) {
	m.addresses, m.words, m.tokens, m.err = m.addresses[:0], m.words[:0], m.tokens[:0], nil
	m.record = record
	for i := range m.replacers {
		by, known := &m.replacers[i], len(m.addresses)
		value := record[by.field]
		if by.isAddress {
			m.addAddresses(value, by)
		}
		if len(m.addresses) == known {
			m.addWord(word{text: bytes.TrimSpace(value), isHostName: by.isAddress, by: by})
		}
	}
	known := len(m.addresses)
	for _, index := range m.lists {
		if len(record[index]) > 0 {
			m.addAddresses(record[index], m.client)
		}
	}
	for i := known; i < len(m.addresses); i++ {
		m.addresses[i].isListed = true
	}
	for i, rule := range m.params {
		m.addRemoved(i, record[rule.field])
	}
}

// mostRemoved bounds the time that a URL takes which repeats a parameter.
const mostRemoved = 8

// addRemoved notes the values that one of Rules.params has in a URL.
func (m *Masker) addRemoved(param int, url []byte) {
	m.removed[param] = m.removed[param][:0]
	for range mostRemoved {
		query, start := rewrite.FromParam(url, m.names[param]), len(m.tokens)
		if query == nil {
			return
		}
		m.tokens, _ = urltext.AppendParam(slices.Grow(m.tokens, len(query)), query, m.params[param].name)
		value := m.tokens[start:]
		m.removed[param] = append(m.removed[param], value)
		if looksRandom(value) {
			m.addWord(word{text: value})
		}
		_, url, _ = bytes.Cut(query, []byte("&"))
	}
}

// mostOwnAddresses bounds the time that a forged list of addresses takes.
const mostOwnAddresses = 64

func (m *Masker) addAddresses(value []byte, by *replacer) {
	if addr, ok := address.OnlyIPv4(value); ok {
		m.addAddress(addr, by)
		return
	}
	most := len(m.addresses) + mostOwnAddresses
	m.editor.Addresses(value, nil, func(a rewrite.Address) []byte {
		if len(m.addresses) < most {
			m.addAddress(a.Addr, by)
		}
		return a.Text
	})
}

func (m *Masker) addAddress(addr netip.Addr, by *replacer) {
	m.addresses = append(m.addresses, ownAddress{Addr: addr, by: by})
	m.addresses[len(m.addresses)-1].needle.Set(addr)
}

func (m *Masker) addWord(w word) {
	w.distinction = unique // a token from a log's URL has looked random already
	if w.by != nil || !m.isLog {
		w.distinction = distinctionOf(w.text)
	}
	if w.distinction == indistinct || w.distinction == name && !m.isLog {
		return
	}
	if bytes.IndexByte(w.text, '@') < 0 { // or else it matches in any case
		w.needle = longestRun(w.text)
	}
	m.words = append(m.words, w)
}
