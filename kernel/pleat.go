package kernel

import (
	"math"
	"sync/atomic"
	"unsafe"
)

const (
	// PageLen is the number of hashes in a full page.
	PageLen = 256
	// MaxPages is the most pages that one pool can hold.
	MaxPages = 1<<32/PageLen - 1
	// SlabPages is the number of pages that a Pleats takes from its pool at a time.
	SlabPages = 8

	// A page is padded by a cache line: windows fill at the same pace, and their
	// ends would otherwise compete for the same few cache sets.
	pagePad = 8
)

// PageSize is the memory that one page takes, in bytes.
func PageSize(values bool) int { return 8*pageWords(values) + 4 }

func pageWords(values bool) int {
	if values {
		return PageLen + PageLen/2 + pagePad
	}
	return PageLen + pagePad
}

// A Pool is the memory that the Pleats of several goroutines share. The zero Pool has no pages.
type Pool struct {
	pages
	taken atomic.Int64
}

// A page holds PageLen hashes, followed in a map by as many values.
type pages struct {
	words  []uint64
	links  []Cursor // for each page, the end of the page before it in its window
	stride int      // words from one page to the next
}

// Reset frees every page, and sets their number. It keeps memory that is large enough.
func (p *Pool) Reset(count int, values bool) {
	p.stride = pageWords(values)
	if count > min(MaxPages, math.MaxInt/p.stride) {
		panic("kernel: too many pages")
	}
	if cap(p.words) < count*p.stride {
		p.words = nil // may be collected to make room
		p.words = make([]uint64, count*p.stride)
	}
	if cap(p.links) < count {
		p.links = make([]Cursor, count)
	}
	p.words, p.links = p.words[:count*p.stride], p.links[:count]
	p.Free()
}

// Borrow is Reset with as many pages as fit in memory, which the pool overwrites.
func (p *Pool) Borrow(memory []byte, values bool) {
	memory = memory[min(len(memory), int(-uintptr(unsafe.Pointer(unsafe.SliceData(memory)))%64)):]
	count := min(len(memory)/PageSize(values), MaxPages)
	if p.pages = (pages{stride: pageWords(values)}); count > 0 {
		p.words = unsafe.Slice((*uint64)(unsafe.Pointer(&memory[0])), count*p.stride)
		p.links = unsafe.Slice((*Cursor)(unsafe.Pointer(&memory[8*len(p.words)])), count)
	}
	p.Free()
}

// Free frees every page.
func (p *Pool) Free() { p.taken.Store(0) }

// Size is the memory that the pool holds, in bytes.
func (p *Pool) Size() int64 { return 8*int64(cap(p.words)) + 4*int64(cap(p.links)) }

// A Cursor is a page's number times PageLen, plus the number of hashes in it. Zero is no page.
type Cursor uint32

// A Pleats groups hashes by window: a run of 2^shift starts. Each window's hashes fill a chain
// of pages, so there is no counting pass, and any skew fits as long as the total does.
type Pleats struct {
	rule Rule
	pages
	pool *Pool

	ends         []Cursor // each window's newest page
	first, shift uint64   // the first window kept, and the log of a window's length
	span, pad    uint64   // a start is the high half of hash*span, less pad
	free, slab   uint32   // pages in [free, slab) are ours to fill
	lo, width    uint32   // a hash is wanted only if its high half, less lo, is at most width

	hashes [PageLen]uint64
	picks  [PageLen + lanes]uint8
	ahead  uintptr // keys to prefetch while sifting, when memory would otherwise be idle

	// What sifting keeps waits here for a full page, which is far cheaper to scatter than a few hashes are.
	waiting       int
	waitingHashes [2 * PageLen]uint64
	waitingValues [2 * PageLen]uint32
}

// Reset empties p, and makes it keep the hashes of count windows from first on.
// It must follow each Reset or Free of the pool.
func (p *Pleats) Reset(rule Rule, pool *Pool, shift uint8, first, count int) {
	if shift < 7 || shift > 40 {
		panic("kernel: window length out of range")
	}
	p.rule, p.pool, p.pages = rule, pool, pool.pages
	if cap(p.ends) < count {
		// Whole pages of memory: the CPU's prefetcher would drag a neighbour's cursors from its core.
		p.ends = make([]Cursor, max(8<<10/4, count+1024))
	}
	p.ends = p.ends[:count]
	clear(p.ends)
	p.first, p.shift = uint64(first), uint64(shift)
	p.span, p.pad = rule.starts+2*rule.pad(), rule.pad()
	p.free, p.slab, p.waiting = 0, 0, 0
	lo, hi := rule.HashRange(p.first<<shift, (p.first+uint64(count))<<shift)
	p.lo, p.width = uint32(lo>>32), uint32(hi>>32-lo>>32)
}

// everyPick lists all the indexes into a page.
var everyPick = func() (picks [PageLen]uint8) {
	for i := range picks {
		picks[i] = uint8(i)
	}
	return picks
}()

// Add hashes keys and keeps those of p's windows; some may wait for [Pleats.Flush]. It needs their values
// if the pool has room for values. It reports false, having kept only some, when the pool runs out of pages.
func (p *Pleats) Add(keys []uint64, values []uint32) bool {
	for at := 0; at < len(keys); at += PageLen {
		n := min(len(keys)-at, PageLen)
		p.rule.HashAll(p.hashes[:], keys[at:at+n])
		var pageValues []uint32
		if p.hasValues() {
			pageValues = values[at : at+n : len(values)]
		}
		if p.width == math.MaxUint32 || n < PageLen {
			if !p.place(n, pageValues) {
				return false
			}
			continue
		}
		p.ahead = uintptr(unsafe.Pointer(&keys[at])) + 2*8*PageLen
		picks := p.picks[:sift(p)]
		for k, i := range picks {
			p.waitingHashes[uint(p.waiting+k)%(2*PageLen)] = p.hashes[i]
		}
		for k := 0; k < len(picks) && pageValues != nil; k++ {
			p.waitingValues[p.waiting+k] = pageValues[picks[k]]
		}
		if p.waiting += len(picks); p.waiting >= PageLen && !p.Flush() {
			return false
		}
	}
	return true
}

// Flush keeps the hashes that are waiting, up to a page; Add never leaves more.
func (p *Pleats) Flush() bool {
	n := min(p.waiting, PageLen)
	p.waiting -= n
	copy(p.hashes[:], p.waitingHashes[p.waiting:][:n])
	if !p.hasValues() {
		return p.place(n, nil)
	}
	return p.place(n, p.waitingValues[p.waiting:][:n])
}

// place scatters the first n of p.hashes.
func (p *Pleats) place(n int, values []uint32) bool {
	for picks := everyPick[:n]; len(picks) > 0; {
		if picks = picks[scatter(p, picks, values):]; len(picks) > 0 && !p.takeSlab() {
			return false
		}
	}
	return true
}

func (p *Pleats) takeSlab() bool {
	end := p.pool.taken.Add(SlabPages)
	if end > int64(len(p.links)) {
		return false
	}
	p.free, p.slab = uint32(end-SlabPages), uint32(end)
	return true
}

// Window gives the newest page of a window.
func (p *Pleats) Window(window int) Cursor { return p.ends[window-int(p.first)] }

// Page gives the hashes and values at a cursor, and the window's next page. At 0 it gives nothing.
func (p *Pleats) Page(at Cursor) (hashes []uint64, values []uint32, next Cursor) {
	if at == 0 {
		return nil, nil, 0
	}
	page, n := int((at-1)/PageLen), (at-1)%PageLen+1
	if p.hasValues() {
		values = p.values(page)[:n]
	}
	return p.words[page*p.stride:][:n], values, p.links[page]
}

func (p *pages) hasValues() bool { return p.stride == pageWords(true) }

func (p *pages) values(page int) *[PageLen]uint32 {
	return (*[PageLen]uint32)(unsafe.Pointer(&p.words[page*p.stride+PageLen]))
}
