package pleat

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
)

// ViewExact is [View] for an exact set.
func ViewExact(data []byte) (*Exact, error) { return newExact(viewExact(data)) }

// ViewNextExact is [ViewNext] for an exact set.
func ViewNextExact(data []byte) (e *Exact, rest []byte, err error) {
	viewed, rest, err := viewNext(data, viewExact)
	e, err = newExact(viewed, err)
	return e, rest, err
}

// OpenExact is [Open] for an exact set.
func OpenExact(path string) (*Exact, error) { return newExact(open(path, viewExact)) }

func newExact(e Exact, err error) (*Exact, error) {
	if err != nil {
		return nil, err
	}
	return &e, nil
}

// UnmarshalBinary is as [Filter.UnmarshalBinary].
func (e *Exact) UnmarshalBinary(data []byte) error {
	loaded, err := viewExact(data)
	if err == nil {
		loaded.pointInto(bytes.Clone(data))
		*e = loaded
	}
	return err
}

// UnmarshalText is as [Filter.UnmarshalText].
func (e *Exact) UnmarshalText(text []byte) error { return unmarshalText(e, text, viewExact) }

// ReadFrom is as [Filter.ReadFrom].
func (e *Exact) ReadFrom(r io.Reader) (int64, error) { return readFrom(e, r, viewExact) }

// saved gives the saved form, which must not be changed.
func (e *Exact) saved() []byte {
	if e.data == nil {
		return e.encode(&e.filter, &e.marks)
	}
	return e.data
}

// MarshalBinary gives the saved form, of Size bytes. It never fails.
func (e Exact) MarshalBinary() ([]byte, error) { return e.AppendBinary(nil) }

// AppendBinary appends the saved form to b. It never fails.
func (e *Exact) AppendBinary(b []byte) ([]byte, error) { return append(b, e.saved()...), nil }

// MarshalText is as [Filter.MarshalText].
func (e Exact) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, e.saved()), nil
}

// WriteTo writes the saved form to w, without making a copy of it.
func (e *Exact) WriteTo(w io.Writer) (int64, error) { return bytes.NewReader(e.saved()).WriteTo(w) }

// WriteFile is as [Filter.WriteFile].
func (e *Exact) WriteFile(path string) error { return writeFile(path, e) }

// LogValue is as [Filter.LogValue].
func (e *Exact) LogValue() slog.Value { return slog.StringValue(fmt.Sprint(e)) }
