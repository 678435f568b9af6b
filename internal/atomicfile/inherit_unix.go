//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

var errLockOut = errors.New("this user cannot keep the file's owner and group, who could then not read it; replace it as root, or remove it first")

// inherit gives file the owner, group and permissions of the old one at path. Only root can give
// a file away, so for other users the file may become theirs, unless that would lock its readers out.
func inherit(file *os.File, path string, old fs.FileInfo) error {
	was := old.Sys().(*syscall.Stat_t)
	if file.Chown(int(was.Uid), int(was.Gid)) != nil {
		file.Chown(-1, int(was.Gid)) // which any member of the group may do
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	now := info.Sys().(*syscall.Stat_t)
	mode, ok := modeFor(old.Mode().Perm(), now.Uid == was.Uid, now.Gid == was.Gid)
	if !ok {
		return &fs.PathError{Op: "replace", Path: path, Err: errLockOut}
	}
	if err := copyACL(file, path); err != nil {
		return &fs.PathError{Op: "copy the access list of", Path: path, Err: err}
	}
	return file.Chmod(mode)
}

// modeFor gives the new file's permissions, and reports whether the old one's readers can read it.
// An owner who is not kept is taken to be in the file's group.
func modeFor(old fs.FileMode, ownerKept, groupKept bool) (mode fs.FileMode, ok bool) {
	groupReads, allRead := old&0o040 != 0, old&0o004 != 0
	if groupKept {
		return old, ownerKept || groupReads || allRead
	}
	others := old & 0o007 // the members of the new group were among these, and must gain nothing
	return old & (0o707 | others<<3), allRead || ownerKept && !groupReads
}
