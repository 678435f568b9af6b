//go:build !unix

package pleat

import (
	"io"
	"os"
)

// mapFile reads the file. Windows could map it, but would then refuse to replace it.
func mapFile(file *os.File, size int) ([]byte, error) {
	data := make([]byte, size)
	_, err := io.ReadFull(file, data)
	return data, err
}

func unmapFile([]byte) error { return nil }
