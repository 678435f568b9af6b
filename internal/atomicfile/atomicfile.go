// Package atomicfile replaces a file whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write gives write a temporary file beside path, syncs it, and renames it over path. A reader
// sees the old file or the new, and one that has the old file open or mapped keeps its contents.
// On an error nothing is left behind. A file that exists keeps its permissions, and a link to it stays a link.
func Write(path string, write func(io.Writer) error) (err error) {
	old, statErr := os.Stat(path)
	if statErr == nil {
		if !old.Mode().IsRegular() {
			return &fs.PathError{Op: "replace", Path: path, Err: errors.New("not a regular file")}
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	// Not os.CreateTemp, whose files only their owner can read.
	name := filepath.Join(filepath.Dir(path), ".pleat-"+rand.Text())
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	defer func() {
		if pathErr := new(fs.PathError); errors.As(err, &pathErr) && pathErr.Path == name {
			pathErr.Path = path // the name that the caller knows
		}
	}()
	if err != nil {
		return err
	}
	if statErr == nil {
		err = file.Chmod(old.Mode().Perm())
	}
	if err == nil {
		err = write(file)
	}
	if err == nil {
		err = file.Sync()
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(name, path)
	}
	if err != nil {
		os.Remove(name)
		return err
	}
	// Make the rename last through a crash, on the systems that can.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		dir.Sync()
		dir.Close()
	}
	return nil
}
