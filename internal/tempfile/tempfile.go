// Package tempfile makes files that hold data for a while and leave nothing behind.
package tempfile

import (
	"os"
	"runtime"
)

// A File has no name where the system allows that, so not even a crash leaves it behind.
// On Windows it is removed when it is discarded or collected.
type File struct {
	*os.File
	named bool
}

// New makes a file in a directory, or in [os.TempDir] if that is empty.
func New(dir string) (*File, error) {
	file, err := os.CreateTemp(dir, "pleat-spill-*")
	if err != nil {
		return nil, err
	}
	f := &File{File: file, named: os.Remove(file.Name()) != nil}
	if f.named {
		runtime.SetFinalizer(f, (*File).Discard)
	}
	return f, nil
}

// Discard frees the file's space.
func (f *File) Discard() {
	f.Close()
	if f.named {
		os.Remove(f.Name())
		f.named = false
	}
}
