package build

import (
	"sync"
	"weak"
)

// Idle workspaces wait in a sync.Pool, which hands them back to the garbage collector. A pool can
// miss when the goroutine has moved to another processor, and a large build would then fault in
// all of its memory again, so a weak pointer to the last workspace put back is a second way to it.
var (
	idle   sync.Pool
	lastMu sync.Mutex
	last   weak.Pointer[Workspace]
)

// Get gives a workspace that no one else is using.
func Get() *Workspace {
	for {
		w, _ := idle.Get().(*Workspace)
		if w == nil {
			break
		}
		if !w.taken.Swap(true) {
			return w
		}
	}
	lastMu.Lock()
	w := last.Value()
	lastMu.Unlock()
	if w == nil || w.taken.Swap(true) {
		w = new(Workspace)
		w.taken.Store(true)
	}
	return w
}

// Put gives back a workspace from Get.
func Put(w *Workspace) {
	if w.pool.Size() > 0 {
		lastMu.Lock()
		last = weak.Make(w)
		lastMu.Unlock()
	}
	w.taken.Store(false)
	idle.Put(w)
}
