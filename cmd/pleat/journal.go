package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/pleatfilter/ribbon/internal/keytext"
	"github.com/pleatfilter/ribbon/internal/lines"
	"github.com/pleatfilter/ribbon/internal/tempfile"
)

// A tape is bytes that are appended and then read back. It keeps the latest in memory, and the rest in a temporary file.
type tape struct {
	dir    string
	file   *tempfile.File
	filed  int64
	latest []byte
}

// trim moves the latest bytes to the file, if they are many.
func (t *tape) trim() (err error) {
	if len(t.latest) < 256<<10 {
		return nil
	}
	if t.file == nil {
		t.file, err = tempfile.New(t.dir)
	}
	if err == nil {
		_, err = t.file.Write(t.latest)
	}
	if err != nil {
		return fmt.Errorf("%w (choose another --temp-dir)", err)
	}
	t.filed, t.latest = t.filed+int64(len(t.latest)), t.latest[:0]
	return nil
}

func (t *tape) reader() *bufio.Reader {
	return bufio.NewReaderSize(io.MultiReader(io.NewSectionReader(t.file, 0, t.filed), bytes.NewReader(t.latest)), 64<<10)
}

func (t *tape) discard() {
	if t.file != nil {
		t.file.Discard()
	}
}

// A journal remembers how each key was spelled and where. The library knows a key only by its hash,
// and a pipe cannot be read again, so this is how an error that is found at the end can name a key.
type journal struct {
	tape
	line int64 // of the latest entry
}

// An entry is what a journal has about a key.
type entry struct {
	index int64 // among all entries
	input int
	line  int64
	key   string // quoted, and perhaps shortened
}

func (e entry) place(in *inputs) string { return fmt.Sprintf("%s:%d", in.list[e.input].Name, e.line) }

// add appends for each key its hash, its input, the step from the last line, and the length and start of its text.
func (j *journal) add(batch *lines.Batch) error {
	const enough = 81 // for an excerpt to show that there is more
	for i, line := range batch.Lines() {
		text := batch.Key(i)
		text = text[:min(len(text), enough)]
		data := binary.LittleEndian.AppendUint64(j.latest, batch.Keys[i])
		data = binary.AppendUvarint(data, uint64(batch.Input))
		data = binary.AppendVarint(data, line-j.line)
		j.latest, j.line = append(append(data, byte(len(text))), text...), line
	}
	return j.trim()
}

// find gives visit the entries of a key, in order, until it returns false.
func (j *journal) find(ctx context.Context, key uint64, visit func(entry) bool) error {
	const longest = 8 + 2*binary.MaxVarintLen64 + 1 + 255
	r := j.reader()
	for index, line := int64(0), int64(0); ; index++ {
		data, err := r.Peek(longest)
		switch {
		case index%4096 == 0 && ctx.Err() != nil:
			return ctx.Err()
		case err != nil && err != io.EOF:
			return err
		case len(data) == 0:
			return nil
		}
		input, inputLen := binary.Uvarint(data[8:])
		step, stepLen := binary.Varint(data[8+inputLen:])
		start := 8 + inputLen + stepLen + 1
		end := start + int(data[start-1])
		if line += step; binary.LittleEndian.Uint64(data) == key && !visit(entry{index, int(input), line, keytext.Excerpt(data[start:end])}) {
			return nil
		}
		r.Discard(end)
	}
}
