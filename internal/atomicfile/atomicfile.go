// Package atomicfile replaces a file whole or not at all.
package atomicfile

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write gives write a temporary file beside path, syncs it, and renames it over path. A reader
// sees the old file or the new, and one that has the old file open or mapped keeps its contents.
// On an error nothing is left behind. A link stays a link, and its target is replaced or made.
// On Unix the new file takes the old one's owner, group and permissions; see inherit.
func Write(path string, write func(io.Writer) error) (err error) {
	mode := fs.FileMode(0o666)
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !old.Mode().IsRegular():
		return &fs.PathError{Op: "replace", Path: path, Err: errors.New("not a regular file")}
	default:
		mode = old.Mode() & 0o600 // until it has the old file's owner and group
	}
	if path, err = followLinks(path); err != nil {
		return err
	}

	// Not filepath.Dir or Join, which take link/.. for the directory that the link is in.
	dir, _ := filepath.Split(path)
	name := dir + temporaryName()
	defer func() {
		if pathErr := new(fs.PathError); errors.As(err, &pathErr) && pathErr.Path == name {
			pathErr.Path = path // the name that the caller knows
		}
	}()
	file, err := createTemporary(name, mode)
	if err != nil {
		return err
	}
	defer discard(file)
	if old != nil {
		if err := inherit(file, path, old); err != nil {
			return err
		}
	}
	if err := write(file); err != nil {
		return err
	}
	if err := cmp.Or(file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(name, path); err != nil {
		return err
	}
	// Make the rename last through a crash, on the systems that can.
	if dir, err := os.Open(cmp.Or(dir, ".")); err == nil {
		dir.Sync()
		dir.Close()
	}
	return nil
}

// followLinks gives the path of the file that path leads to. Unlike filepath.EvalSymlinks, it does not need that to exist.
func followLinks(path string) (string, error) {
	for range 255 {
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, nil
		}
		target, err := os.Readlink(path)
		if err != nil {
			return "", err
		}
		switch dir, _ := filepath.Split(path); {
		case filepath.IsAbs(target):
			path = target
		case target != "" && os.IsPathSeparator(target[0]): // on Windows, from the root of the link's drive
			path = filepath.VolumeName(dir) + target
		default:
			path = dir + target
		}
	}
	return "", &fs.PathError{Op: "replace", Path: path, Err: errors.New("too many links")}
}

// Check finds what would stop Write from replacing a file. It begins to do so, and backs out.
func Check(path string) error {
	backOut := errors.New("only a trial")
	if err := Write(path, func(io.Writer) error { return backOut }); err != backOut {
		return err
	}
	return nil
}
