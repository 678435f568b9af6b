// Package files reads, replaces and removes files through Beam's file systems.
package files

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local" // for paths with no scheme

	"github.com/pleatfilter/ribbon/internal/atomicfile"
)

// IsLocal reports whether a path has no scheme.
func IsLocal(path string) bool { return !strings.Contains(path, "://") }

// With shows a function the file system of a path.
func With(ctx context.Context, path string, use func(filesystem.Interface) error) error {
	system, err := filesystem.New(ctx, path)
	if err != nil {
		return err
	}
	defer system.Close()
	return use(system)
}

// Read shows a function an open file.
func Read(ctx context.Context, path string, use func(io.Reader) error) error {
	return With(ctx, path, func(system filesystem.Interface) error {
		file, err := system.OpenRead(ctx, path)
		if err != nil {
			return err
		}
		defer file.Close()
		return use(file)
	})
}

// Replace replaces a file whole or not at all. A local one is replaced as pleat does it,
// because Beam neither syncs the new file nor keeps the old one's links and permissions.
func Replace(ctx context.Context, path string, write func(io.Writer) error) error {
	if IsLocal(path) {
		return atomicfile.Write(path, func(w io.Writer) error { return buffered(w, write) })
	}
	return WriteThenRename(ctx, path, write)
}

// WriteThenRename writes under a name that no other attempt has, and moves the file to path only once it is complete.
func WriteThenRename(ctx context.Context, path string, write func(io.Writer) error) error {
	return With(ctx, path, func(system filesystem.Interface) error {
		temporary := path + "." + rand.Text()[:12]
		file, err := system.OpenWrite(ctx, temporary)
		if err != nil {
			return err
		}
		if err = cmp.Or(buffered(file, write), file.Close()); err == nil {
			err = filesystem.Rename(ctx, system, temporary, path)
		}
		if err != nil {
			Remove(context.WithoutCancel(ctx), system, temporary) // the first error is the one to report
		}
		return err
	})
}

func buffered(w io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 256<<10)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// Remove removes those of some files that exist, and gives the first error once it has tried them all.
func Remove(ctx context.Context, system filesystem.Interface, paths ...string) (first error) {
	remover, ok := system.(filesystem.Remover)
	if !ok {
		return errors.ErrUnsupported
	}
	for _, path := range paths {
		if err := remover.Remove(ctx, path); !errors.Is(err, fs.ErrNotExist) {
			first = cmp.Or(first, err)
		}
	}
	return first
}
