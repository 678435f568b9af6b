package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pleatfilter/ribbon/internal/lines"
	"github.com/pleatfilter/ribbon/pleat"
	"github.com/pleatfilter/ribbon/pleatbeam/internal/files"
)

func init() {
	beam.RegisterType(reflect.TypeFor[piece]())
	beam.RegisterDoFn(&cutFn{})
	beam.RegisterDoFn(&readFn{})
	register.Emitter1[piece]()
	register.Emitter1[[]uint64]()
}

// pieceSize is the bytes of a file that one thread reads at a time.
const pieceSize = 64 << 20

// A piece is the lines of a file that begin in [Start, End). With an End of 0 they run to the end of the file.
type piece struct {
	Path       string
	Start, End int64
}

// readKeys gives the keys in some files, as a collection of batches.
func readKeys(s beam.Scope, inputs []inputFile, kind pleat.KeyKind) beam.PCollection {
	s = s.Scope("readKeys")
	pieces := beam.ParDo(s, &cutFn{pieceSize}, beam.Reshuffle(s, beam.CreateList(s, inputs)))
	return beam.ParDo(s, &readFn{kind}, beam.Reshuffle(s, pieces))
}

// cutFn cuts a file into pieces, if it can be read from the middle.
type cutFn struct{ PieceSize int64 }

func (f *cutFn) ProcessElement(ctx context.Context, file inputFile, emit func(piece)) error {
	var start int64
	if file.Size > f.PieceSize {
		err := files.Read(ctx, file.Path, func(r io.Reader) error {
			if at, ok := r.(io.ReaderAt); ok && beginsAsUTF8(at) {
				for ; start+f.PieceSize < file.Size; start += f.PieceSize {
					emit(piece{file.Path, start, start + f.PieceSize})
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	emit(piece{Path: file.Path, Start: start})
	return nil
}

// beginsAsUTF8 is false for UTF-16 and for compressed data, in which a newline byte need not end a line.
func beginsAsUTF8(file io.ReaderAt) bool {
	head := make([]byte, 64<<10)
	n, _ := file.ReadAt(head, 0) // the file is then read whole, which meets the error again
	end := bytes.LastIndexByte(head[:n], '\n')
	return end >= 0 && utf8.Valid(head[:end])
}

// readFn reads the keys of a piece as the command pleat does.
type readFn struct{ Kind pleat.KeyKind }

func (f *readFn) ProcessElement(ctx context.Context, p piece, emit func([]uint64)) error {
	return files.Read(ctx, p.Path, func(file io.Reader) error {
		text, start, err := p.lines(file)
		if err != nil {
			return err
		}
		input := lines.Input{Name: p.Path, Open: func() (io.ReadCloser, error) { return io.NopCloser(text), nil }}
		scanner := lines.Scanner{Kind: f.Kind, Consume: func(batch *lines.Batch) error {
			emit(slices.Clone(batch.Keys))
			return nil
		}}
		if start == 0 {
			scanner.Decoder = unicode.BOMOverride(transform.Nop)
		} else {
			input.Name = fmt.Sprintf("%s (counting lines from byte %d)", p.Path, start)
		}
		return scanner.Scan(ctx, []lines.Input{input})
	})
}

// lines gives the piece's part of its file, and where that starts.
func (p piece) lines(file io.Reader) (text io.Reader, start int64, err error) {
	if p.Start == 0 && p.End == 0 {
		return file, 0, nil
	}
	at, ok := file.(io.ReaderAt)
	if !ok {
		return nil, 0, fmt.Errorf("%s can no longer be read from the middle", p.Path)
	}
	end := int64(math.MaxInt64)
	if start, err = nextLine(at, p.Start); err == nil && p.End > 0 {
		end, err = nextLine(at, p.End)
	}
	return io.NewSectionReader(at, start, end-start), start, err
}

// nextLine finds the first line that begins at or after an offset. It gives up after 4 MiB. Such a line
// is too long to be a key, so the job fails anyway, in the piece where the line begins.
func nextLine(file io.ReaderAt, offset int64) (int64, error) {
	if offset == 0 {
		return 0, nil
	}
	rest, err := bufio.NewReader(io.NewSectionReader(file, offset-1, 4<<20)).ReadBytes('\n')
	if err == io.EOF {
		err = nil
	}
	return offset - 1 + int64(len(rest)), err
}
