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
	"os"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local" // for paths with no scheme

	"github.com/pleatfilter/ribbon/internal/atomicfile"
)

// IsLocal reports whether a path has no scheme.
func IsLocal(path string) bool { return !strings.Contains(path, "://") }

// With calls use with the file system of a path.
func With(ctx context.Context, path string, use func(filesystem.Interface) error) error {
	system, err := filesystem.New(ctx, path)
	if err != nil {
		return err
	}
	defer system.Close()
	return use(system)
}

// Read opens a file, and calls use with it.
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

// IsAbsent reports whether there is certainly no file at a path. It asks an object
// store for a listing, because each store has an error of its own for a missing object.
func IsAbsent(ctx context.Context, path string) bool {
	if IsLocal(path) {
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	}
	var found []string
	err := With(ctx, path, func(system filesystem.Interface) (err error) {
		found, err = system.List(ctx, path)
		return err
	})
	return err == nil && len(found) == 0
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
