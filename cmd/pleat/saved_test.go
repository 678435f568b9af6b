package main

import (
	"io"
	"os"
	"strings"
	"testing"
)

func TestMmapChangesNoResult(t *testing.T) {
	enterSamples(t)
	for _, command := range []string{
		"query fruit.pleat mixed.txt", "query map", "query damaged", "query empty.txt", "query missing",
		"info fruit.pleat fruit.plt1 map damaged", "convert -o - fruit.pleat",
	} {
		if read, mapped := call(command, ""), call(command+" --mmap", ""); read != mapped {
			t.Errorf("%s: %+v, but with --mmap %+v", command, read, mapped)
		}
	}
}

// An overwriter is an empty input that, when read, writes zeros over a file.
type overwriter string

func (path overwriter) Read([]byte) (int, error) {
	if err := os.WriteFile(string(path), make([]byte, 4096), 0o666); err != nil {
		return 0, err
	}
	return 0, io.EOF
}

func TestQueryOutlivesItsFile(t *testing.T) {
	enterSamples(t)
	var out strings.Builder
	run(strings.Fields("query fruit.pleat - fruit.txt"), streams{overwriter("fruit.pleat"), &out, &out})
	if out.String() != "a\npear\nfig\n" {
		t.Errorf("%q", &out)
	}
}

func TestNoKeysLeaveAnUnreadableOutput(t *testing.T) {
	enterSamples(t)
	if err := os.Chmod("fruit.pleat", 0o200); err != nil {
		t.Fatal(err)
	}
	if _, err := os.ReadFile("fruit.pleat"); err == nil {
		t.Skip("this user can read any file")
	}
	if !(output{path: "fruit.pleat"}).holdsKeys() {
		t.Error("it is taken to be empty")
	}
}
