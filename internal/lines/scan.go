// Package lines turns text of one key a line into batches of keys, on several cores and in order.
package lines

import (
	"context"
	"fmt"
	"io"

	"github.com/pleatfilter/ribbon/pleat"
)

// Reading and Consume are serial, so more parsers than this would only take memory.
const maxWorkers = 8

// workerMemory covers a worker's two batches, grown for the longest lines and for the shortest.
const workerMemory = 8 << 20

// Afford gives how many of the wanted workers a Scanner may have under a bound on memory, and how much of the bound
// is left. The first two workers are not counted against it, and the others may take an eighth of it. A bound of 0 is none.
func Afford(workers int, memory int64) (afforded int, left int64) {
	const free = 2
	if memory == 0 || workers <= free {
		return workers, memory
	}
	paid := min(int64(min(workers, maxWorkers)-free), memory/8/workerMemory)
	return free + int(paid), memory - paid*workerMemory
}

// An Input is a source of lines. It is opened in its turn, off the caller's goroutine, since opening a pipe can block.
type Input struct {
	Name string
	Open func() (io.ReadCloser, error)
}

// A Scanner says what to do with each batch. A batch is whatever whole rows one read gave,
// so slow input is passed on line by line.
type Scanner struct {
	Kind    pleat.KeyKind
	Format  Format
	Decoder Decoder // nil leaves the bytes as they are
	Workers int
	// Prepare, if set, sees batches in any order, on several goroutines at once.
	Prepare func(*Batch)
	// Consume then sees them in order, on the goroutine that called Scan. It must not keep them.
	Consume func(*Batch) error
}

// Scan reads the inputs in turn. At a bad line it consumes the lines before it, and gives an [Error].
// It does not wait for a blocked read, either then or once ctx is done.
func (s Scanner) Scan(ctx context.Context, inputs []Input) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	depth := 2 * min(max(s.Workers, 1), maxWorkers)
	free, queue := make(chan *Batch, depth), make(chan *Batch, depth)
	for range depth {
		free <- &Batch{parsed: make(chan struct{}, 1)}
	}
	var readErr error
	go func() {
		defer close(queue)
		readErr = s.produce(ctx, inputs, free, queue)
	}()

	linesDone := make([]int64, len(inputs))
	for {
		b, err := receive(ctx, queue)
		if err != nil {
			return err
		}
		if b == nil {
			return readErr
		}
		<-b.parsed
		b.linesBefore = linesDone[b.Input]
		if err := s.Consume(b); err != nil {
			return err
		}
		if linesDone[b.Input] += int64(b.lines); b.err != nil {
			b.err.Input, b.err.Line = inputs[b.Input].Name, linesDone[b.Input]+1
			return b.err
		}
		free <- b
	}
}

// produce fills free batches and queues them, while they are still being parsed.
func (s Scanner) produce(ctx context.Context, inputs []Input, free <-chan *Batch, queue chan<- *Batch) error {
	r := newReader(s.Decoder, s.Format)
	readAll := func(index int) error {
		file, err := inputs[index].Open()
		if err != nil {
			return err
		}
		defer file.Close()
		head := newHead(s.Format)
		for r.reset(file); r.more() && !head.exhausted(); {
			b, err := receive(ctx, free)
			if err != nil {
				return err
			}
			b.Input = index
			b.text = r.next(b.text)
			head.read(b)
			if s.Workers > 1 {
				go s.process(b)
			} else {
				s.process(b)
			}
			queue <- b
		}
		if err := head.end(); err != nil && r.failure() == nil {
			return fmt.Errorf("%s: %w", inputs[index].Name, err)
		}
		return r.failure()
	}
	for index := range inputs {
		if err := readAll(index); err != nil {
			return err
		}
	}
	return nil
}

func (s Scanner) process(b *Batch) {
	b.parse(s.Kind)
	if s.Prepare != nil {
		s.Prepare(b)
	}
	b.parsed <- struct{}{}
}

func receive(ctx context.Context, from <-chan *Batch) (*Batch, error) {
	select {
	case b := <-from:
		return b, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
