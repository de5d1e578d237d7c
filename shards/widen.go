package shards

import "slices"

// FractionDigits returns how many digits a DECIMAL or a time has after its point, and 0 for any other type.
func (t Type) FractionDigits() int {
	switch t.Kind {
	case Decimal:
		return t.Scale
	case Time, DateTime, Timestamp:
		return t.Size
	default:
		return 0
	}
}

// Widened returns the column with a type that holds its own.
func (c Column) Widened(to Type) Column {
	c.GainedDigits += to.FractionDigits() - c.Type.FractionDigits()
	c.Type = to
	return c
}

// HashesLike reports whether a value that was staged in an earlier form of the column has the same row hash in this one.
func (c Column) HashesLike(earlier Column) bool {
	if c.Dropped || earlier.Dropped {
		return c.Dropped == earlier.Dropped
	}
	switch was := earlier.Type; was.Kind {
	case Float:
		return c.Type.Size == was.Size
	case JSON, Timestamp:
		return c.Type.Kind == was.Kind
	default:
		return true
	}
}

// Holds reports whether a column of type t stores every value of type other unchanged.
func (t Type) Holds(other Type) bool {
	if t.Unsigned && !other.Unsigned {
		return false
	}
	switch {
	case t.Kind == Text && (other.IsText() || other.Kind == JSON), // MariaDB's JSON is LONGTEXT
		(t.Kind == Blob || t.Kind == VarBinary) && other.IsBinary():
		return t.MaxBytes() >= other.MaxBytes()
	case t.Kind == VarChar && other.Kind == Char, t.Kind == DateTime && other.Kind == Timestamp:
		return t.Size >= other.Size
	case t.Kind != other.Kind:
		return false
	case t.Kind == Integer && t.Unsigned != other.Unsigned:
		return t.Size > other.Size
	case t.Kind == Binary: // a longer one pads
		return t.Size == other.Size
	case t.Kind == Enum:
		members := t.Members()
		return !slices.ContainsFunc(other.Members(), func(m string) bool { return !slices.Contains(members, m) })
	case t.Kind == Set: // in another order, the members of a value would be printed otherwise
		wanted := other.Members()
		return slices.Equal(wanted, slices.DeleteFunc(t.Members(), func(m string) bool { return !slices.Contains(wanted, m) }))
	case t.IsScaledFloat() || other.IsScaledFloat(): // each scale rounds in its own way
		return other.IsScaledFloat() && t.Size == other.Size && t.Scale == other.Scale && t.Digits >= other.Digits
	default:
		return t.Scale >= other.Scale && t.Size-t.Scale >= other.Size-other.Scale
	}
}
