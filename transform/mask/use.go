package mask

import (
	"slices"
	"strings"

	"stageload/transform/shape"
	"stageload/transform/shape/funcs"
)

// The functions that masks are told by.
const (
	maskIP     = "mask_ip"
	hmac       = "hmac"
	urlWithout = "url_without"
	urlPath    = "url_path"
	urlQuery   = "url_query"
	urlParam   = "url_param"
	urlHost    = "url_host"
)

func (s step) passes() funcs.Passage {
	switch s.name {
	case condition:
		return funcs.PassesNothing
	case method:
		return funcs.PassesAll
	case slicing, indexing:
		return funcs.PassesPart
	default:
		return shape.PassageOf(s.name)
	}
}

// is reports whether the step is one of funcs, and passes a test.
func (s step) is(test func(funcs.Func) bool) bool {
	f, ok := funcs.Lookup(s.name)
	return ok && test(f)
}

func (s step) masks() bool { return s.is(func(f funcs.Func) bool { return f.Masks }) }
func (s step) givesBytes() bool {
	return s.is(func(f funcs.Func) bool { return f.Result == funcs.Bytes })
}
func (s step) takesAddress() bool  { return s.is(funcs.Func.TakesAddress) }
func (s step) passesNothing() bool { return s.passes() == funcs.PassesNothing }

// use is a way by which a field gets into a column.
type use struct {
	column, field int
	through       []step
	isOwn         bool // the column has the field's name
}

func (u use) has(test func(step) bool) bool { return slices.ContainsFunc(u.through, test) }

func (u use) calls(names ...string) bool {
	return slices.ContainsFunc(u.through, func(s step) bool { return slices.Contains(names, s.name) })
}

// isJust reports whether the field goes through some calls and no others.
func (u use) isJust(names ...string) bool {
	return slices.EqualFunc(u.through, names, func(s step, name string) bool { return s.name == name })
}

// isOpen reports whether some of the field's text may reach the column.
func (u use) isOpen() bool { return !u.has(step.passesNothing) }

// afterRespelling returns the calls from the first that may drop some of the field's text.
func (u use) afterRespelling() []step {
	calls := u.through
	for len(calls) > 0 && calls[0].passes() == funcs.PassesAll {
		calls = calls[1:]
	}
	return calls
}

func (u use) keepsWhole() bool { return len(u.afterRespelling()) == 0 }

// cutsBlindly reports whether the use takes a part of a URL with no regard for its parameters, as split does.
func (u use) cutsBlindly() bool {
	calls := u.afterRespelling()
	if len(calls) > 0 && calls[0].name == urlQuery {
		calls = use{through: calls[1:]}.afterRespelling()
	}
	return len(calls) > 0 && !calls[0].is(funcs.Func.TakesURL)
}

// keepsAddress reports whether a whole address may reach the column. Taking off a port leaves it whole.
func (u use) keepsAddress() bool {
	cutsAtDots := func(s step) bool {
		return s.name == "split" && len(s.constants) > 0 && string(s.constants[0].Text) == "."
	}
	return u.isOpen() && !u.calls(slicing) && !slices.ContainsFunc(u.through, cutsAtDots)
}

// replacement returns the calls that give the column a masked form of the whole field, or nil.
func (u use) replacement() (calls []step) {
	for _, call := range u.afterRespelling() {
		switch {
		case call.name == maskIP || call.name == hmac:
			calls = append(calls, call)
		case call.passes() != funcs.PassesAll && (calls == nil || call.passesNothing()):
			return nil
		}
	}
	return calls
}

// hiddenParams returns the parameters that the use removes, or makes pseudonyms of.
func (u use) hiddenParams() (names []string) {
	for _, call := range u.through {
		if call.name == urlWithout || call.name == urlParam && u.calls(hmac) {
			for _, constant := range call.constants {
				names = append(names, strings.TrimSuffix(string(constant.Text), "[]"))
			}
		}
	}
	return names
}

func (u use) picksParam(name string) bool {
	return slices.ContainsFunc(u.through, func(s step) bool {
		return s.name == urlParam && len(s.constants) > 0 && strings.EqualFold(string(s.constants[0].Text), name)
	})
}
