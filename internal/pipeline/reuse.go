package pipeline

import (
	"sync"
	"weak"
)

// Idle runners wait in a sync.Pool, which hands them back to the garbage collector. A pool can
// miss when the goroutine has moved to another processor, and a large build would then fault in
// all of its memory again, so a weak pointer to the last runner put back is a second way to it.
var (
	idle   sync.Pool
	lastMu sync.Mutex
	last   weak.Pointer[Runner]
)

// Get gives a runner that no one else is using.
func Get() *Runner {
	for {
		r, _ := idle.Get().(*Runner)
		if r == nil {
			break
		}
		if !r.taken.Swap(true) {
			return r
		}
	}
	lastMu.Lock()
	r := last.Value()
	lastMu.Unlock()
	if r == nil || r.taken.Swap(true) {
		r = new(Runner)
		r.taken.Store(true)
	}
	return r
}

// Put gives back a runner from Get.
func Put(r *Runner) {
	if r.scratch.isLarge() {
		lastMu.Lock()
		last = weak.Make(r)
		lastMu.Unlock()
	}
	r.taken.Store(false)
	idle.Put(r)
}
