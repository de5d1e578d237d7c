package ledger

import "errors"

// RowOrder is the order in which a part's rows arrive in their table. Unless it is set, that is the order of the key,
// except where this would change which of two duplicates comes first.
type RowOrder string

// The values of --row-order.
const (
	KeyOrder   RowOrder = "key"
	InputOrder RowOrder = "input"
)

// ParseRowOrder reads the value of --row-order.
func ParseRowOrder(text string) (RowOrder, error) {
	switch order := RowOrder(text); order {
	case "auto":
		return "", nil
	case KeyOrder, InputOrder:
		return order, nil
	default:
		return "", errors.New("choose auto, input or key")
	}
}

// IsSorted reports whether the batch's rows go through a sort on their way to its chunks.
func (b *Batch) IsSorted() bool { return !b.Unsorted && !b.Spec.Layout.InInputOrder() }
