//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

// inherit has nothing to do. On Windows a new file takes its directory's access list.
func inherit(*os.File, string, fs.FileInfo) error { return nil }
