package pleat

import (
	"errors"
	"fmt"
)

// Errors wrap these, for [errors.Is], and add the cause.
var (
	// ErrOption means that an option is out of range, or contradicts another or the call.
	ErrOption = errors.New("pleat: bad option")
	// ErrValue means that a map's values do not suit its keys, its ValueBits or its Labels,
	// or that a key is on both sides of an exact set.
	ErrValue = errors.New("pleat: bad value")
	// ErrKey means that text cannot be read as a key of its KeyKind.
	ErrKey = errors.New("pleat: bad key")
	// ErrUnsolvable means that every attempt failed: Slots is too small, or the keys were made to defeat the seed.
	ErrUnsolvable = errors.New("pleat: no attempt succeeded")
	// ErrTooLarge means more than 2^37 slots, or more bytes than a slice can hold on this platform.
	ErrTooLarge = errors.New("pleat: too large")
	// ErrCorrupt means that saved bytes are damaged, cut short, or in no format of this package.
	ErrCorrupt = errors.New("pleat: unreadable data")
	// ErrType means that saved bytes are intact, but hold a map where a filter was asked for, or the like.
	ErrType = errors.New("pleat: wrong type")
	// ErrVersion means that saved bytes are in a newer format than this release reads.
	ErrVersion = errors.New("pleat: newer format version")
)

// wrapf wraps one of the errors above with its cause.
func wrapf(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: "+format, append([]any{kind}, args...)...)
}
