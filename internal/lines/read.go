package lines

import (
	"bytes"
	"io"
	"slices"
)

// A read of this size stays in the second-level cache together with its keys.
const readSize = 128 << 10

// A Decoder turns an input's bytes into UTF-8. It is x/text's transform.Transformer, which callers
// bring so that the library need not require that module. It may give 3 bytes for every 2.
type Decoder interface {
	Transform(dst, src []byte, atEOF bool) (made, used int, err error)
	Reset()
}

type sameBytes struct{}

func (sameBytes) Reset() {}

func (sameBytes) Transform(dst, src []byte, _ bool) (made, used int, err error) {
	return copy(dst, src), len(src), nil
}

// A reader cuts a stream into runs of whole rows. It drives the decoder itself, because
// transform.Reader gives 4 KiB at a time and cannot say whether asking for more would block.
type reader struct {
	from    io.Reader
	decoder Decoder
	layout  layout // for where rows of CSV end
	begun   bool   // the decoder has taken some bytes
	raw     []byte // read, and not yet decoded
	partial []byte // decoded, and not yet a whole row
	err     error
}

func newReader(decoder Decoder, format Format) *reader {
	if decoder == nil {
		decoder = sameBytes{}
	}
	return &reader{decoder: decoder, layout: newLayout(format), raw: make([]byte, 0, readSize)}
}

func (r *reader) reset(from io.Reader) {
	r.decoder.Reset()
	*r = reader{from: from, decoder: r.decoder, layout: r.layout, raw: r.raw[:0], partial: r.partial[:0]}
}

func (r *reader) more() bool { return r.err == nil }

// failure gives the error that ended the stream early, if any did.
func (r *reader) failure() error {
	if r.err == io.EOF {
		return nil
	}
	return r.err
}

// next overwrites text with rows that each end in a newline, as soon as it has one.
func (r *reader) next(text []byte) []byte {
	text = append(text[:0], r.partial...)
	var followed int // bytes of CSV whose quotes have been followed
	var quoted bool  // whether those end within quotes
	for {
		had := len(text)
		if text = r.appendRead(text); r.err == io.EOF {
			if len(text) > 0 && text[len(text)-1] != '\n' {
				text = append(text, '\n')
			}
			return text
		}
		if last := bytes.LastIndexByte(text[had:], '\n'); last >= 0 {
			end := had + last + 1
			if lines := text[followed:end]; r.layout.CSV && (quoted || bytes.IndexByte(lines, '"') >= 0) {
				end = 0
				for line := range bytes.Lines(lines) {
					if followed += len(line); r.layout.endsRow(line, &quoted) {
						end = followed
					}
				}
			}
			if end > 0 {
				r.partial = append(r.partial[:0], text[end:]...)
				return text[:end]
			}
		}
		if len(text) > maxLine+len("\r") { // enough for the parser to refuse
			r.err = io.EOF
			return append(text, '\n')
		}
		if r.err != nil {
			return text[:0]
		}
	}
}

// appendRead reads once, and appends what that decodes to.
func (r *reader) appendRead(text []byte) []byte {
	var read int
	read, r.err = r.from.Read(r.raw[len(r.raw):cap(r.raw)])
	raw := r.raw[:len(r.raw)+read]

	// The decoder waits for three bytes to look for a mark in, unless told that no more are coming.
	shortFirstLine := !r.begun && len(raw) < 3 && bytes.HasSuffix(raw, []byte("\n"))
	text = slices.Grow(text, len(raw)*3/2+3) // the most that UTF-16 expands

	// With that room, its only error is that a character is incomplete. Those bytes wait for the next read.
	made, used, _ := r.decoder.Transform(text[len(text):cap(text)], raw, r.err == io.EOF || shortFirstLine)
	r.begun = r.begun || used > 0
	r.raw = append(r.raw[:0], raw[used:]...)
	return text[:len(text)+made]
}
