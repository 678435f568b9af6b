package kernel

import (
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/pleatfilter/ribbon/internal/hugepage"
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
		p.words = hugepage.Make[uint64](count * p.stride)
	}
	if cap(p.links) < count {
		p.links = make([]Cursor, count)
	}
	p.words, p.links = p.words[:count*p.stride], p.links[:count]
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
}

// Reset empties p, and makes it keep the hashes of count windows from first on.
// It must follow each Reset or Free of the pool.
func (p *Pleats) Reset(rule Rule, pool *Pool, shift uint8, first, count int) {
	if shift < 7 || shift > 40 {
		panic("kernel: window length out of range")
	}
	p.rule, p.pool, p.pages = rule, pool, pool.pages
	if cap(p.ends) < count {
		p.ends = make([]Cursor, count)
	}
	p.ends = p.ends[:count]
	clear(p.ends)
	p.first, p.shift = uint64(first), uint64(shift)
	p.span, p.pad = rule.starts+2*rule.pad(), rule.pad()
	p.free, p.slab = 0, 0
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

// Add hashes keys and keeps those of p's windows. It needs their values if the pool has room
// for values. It reports false, having kept only some, when the pool runs out of pages.
func (p *Pleats) Add(keys []uint64, values []uint32) bool {
	for at := 0; at < len(keys); at += PageLen {
		n := min(len(keys)-at, PageLen)
		p.rule.HashAll(p.hashes[:], keys[at:at+n])
		picks := everyPick[:n]
		if p.width < math.MaxUint32 && n == PageLen {
			picks = p.picks[:sift(p)]
		}
		var pageValues []uint32
		if p.hasValues() {
			pageValues = values[at : at+n : len(values)]
		}
		for len(picks) > 0 {
			if picks = picks[scatter(p, picks, pageValues):]; len(picks) > 0 && !p.takeSlab() {
				return false
			}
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
