package atomicfile

import (
	"crypto/rand"
	"io/fs"
	"os"
	"sync"
)

// pending has the temporary file of each Write that is under way.
var pending = struct {
	sync.Mutex
	files map[*os.File]struct{}
}{files: map[*os.File]struct{}{}}

func temporaryName() string { return ".pleat-" + rand.Text() }

// createTemporary is not os.CreateTemp, whose files only their owner can read.
func createTemporary(name string, mode fs.FileMode) (*os.File, error) {
	pending.Lock()
	defer pending.Unlock()
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil {
		pending.files[file] = struct{}{}
	}
	return file, err
}

// discard removes a temporary file, unless it has been renamed.
func discard(file *os.File) {
	remove(file)
	pending.Lock()
	defer pending.Unlock()
	delete(pending.files, file)
}

func remove(file *os.File) {
	file.Close() // Windows removes no open file
	os.Remove(file.Name())
}

// Abandon removes the temporary files of a process that is about to end, and cannot wait
// for its writes. From then on no Write makes a file, or returns.
func Abandon() {
	pending.Lock()
	for file := range pending.files {
		remove(file)
	}
}
