package convert

import (
	"encoding/hex"
	"net/netip"
	"unsafe"

	"github.com/google/uuid"

	"stageload/shards"
)

const (
	uuidBytes  = 16
	uuidDigits = 2 * uuidBytes
)

// TakesUUID reports whether a type holds just the bytes of a UUID.
func TakesUUID(t shards.Type) bool { return t.IsBinary() && t.MaxBytes() == uuidBytes }

// appendUUID appends what UUID_TO_BIN gives. With swap, the first and the third group change places.
func appendUUID(dst []byte, id uuid.UUID, swap bool) []byte {
	if !swap {
		return append(dst, id[:]...)
	}
	for _, group := range [...][]byte{id[6:8], id[4:6], id[:4], id[8:]} {
		dst = append(dst, group...)
	}
	return dst
}

// uuidFitter is for MariaDB's UUID.
type uuidFitter struct {
	takesBytes bool // the field is binary
}

func (f uuidFitter) fit(dst, value []byte) ([]byte, bool, error) {
	id, ok := shards.ParseUUID(trim(value))
	switch {
	case f.takesBytes && len(value) == uuidBytes:
		id = uuid.UUID(value)
	case trim(value) == nil:
		return nil, false, nil
	case !ok:
		return nil, false, reject(value, "not a UUID"+nullsHint)
	}
	// MariaDB could not tell these from the ones that it stores with their groups reversed.
	if id[6] >= 0x80 && id[8] > 0 && id[8] <= 0x80 {
		return nil, false, reject(value, "whose version and variant MariaDB's UUID does not take; use BINARY(16)")
	}
	for i, group := range [...][]byte{id[:4], id[4:6], id[6:8], id[8:10], id[10:]} {
		if i > 0 {
			dst = append(dst, '-')
		}
		dst = hex.AppendEncode(dst, group)
	}
	return dst, false, nil
}

// addressFitter is for MariaDB's INET4 and INET6.
type addressFitter struct{ t shards.Type }

func (f addressFitter) fit(dst, value []byte) ([]byte, bool, error) {
	// A copy of the text would be allocated, and nothing that may point into it outlives this call.
	address, err := netip.ParseAddr(unsafe.String(&value[0], len(value)))
	switch {
	case err != nil:
		return nil, false, reject(value, "not an IP address"+nullsHint)
	case address.Zone() != "":
		return nil, false, reject(value, "and "+f.t.String()+" has no room for the zone of an address; use VARCHAR")
	case f.t.Kind == shards.Inet6: // It holds an IPv4 address in the mapped form.
		return netip.AddrFrom16(address.As16()).AppendTo(dst), false, nil
	case !address.Is4():
		return nil, false, reject(value, "not an IPv4 address; use INET6")
	default:
		return address.AppendTo(dst), false, nil
	}
}
