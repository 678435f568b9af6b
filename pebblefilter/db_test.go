package pebblefilter

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
)

// A store is a database on disk whose members are the keys of even numbers, each its own value.
type store struct {
	*testing.T
	dir string
	db  *pebble.DB
}

const storeKeys = 20_000 // members and strangers together

func storeKey(i int) []byte { return fmt.Appendf(nil, "key%08d", i) }

func newStore(t *testing.T) *store {
	s := &store{T: t, dir: t.TempDir()}
	t.Cleanup(s.close)
	return s
}

// Infof makes a store, with the methods of its test, a pebble.Logger that shows only failures.
func (s *store) Infof(string, ...any) {}

func (s *store) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *store) close() {
	if db := s.db; db != nil {
		s.db = nil
		s.must(db.Close())
	}
}

// reopen opens the database with a policy for new tables, and others for reading only.
func (s *store) reopen(format pebble.FormatMajorVersion, policy pebble.FilterPolicy, others ...pebble.FilterPolicy) {
	s.close()
	opts := &pebble.Options{FormatMajorVersion: format, DisableAutomaticCompactions: true, Logger: s}
	opts.Filters = map[string]pebble.FilterPolicy{}
	opts.Levels[0].FilterPolicy = policy
	for _, other := range others {
		opts.Filters[other.Name()] = other
	}
	var err error
	s.db, err = pebble.Open(s.dir, opts)
	s.must(err)
}

// flush writes a table of every fourth key, from the first given.
func (s *store) flush(first int) {
	for i := first; i < storeKeys; i += 4 {
		s.must(s.db.Set(storeKey(i), storeKey(i), pebble.NoSync))
	}
	s.must(s.db.Flush())
}

func (s *store) compact() {
	s.must(s.db.Compact(context.Background(), storeKey(0), storeKey(storeKeys), false))
}

func (s *store) wantPolicies(want ...string) {
	s.Helper()
	levels, err := s.db.SSTables(pebble.WithProperties())
	s.must(err)
	names := map[string]bool{}
	for _, table := range slices.Concat(levels...) {
		names[table.Properties.FilterPolicyName] = true
	}
	if got := slices.Sorted(maps.Keys(names)); !slices.Equal(got, want) {
		s.Errorf("the tables have policies %q, want %q", got, want)
	}
}

// wantKeys finds every member and no stranger, and checks by Pebble's metrics
// that each stranger met some filters, of which about 1% passed it.
func (s *store) wantKeys(filters int) {
	s.Helper()
	s.lookUp(0)
	before := s.db.Metrics().Filter
	s.lookUp(1)
	after := s.db.Metrics().Filter
	denied, passed := int(after.Hits-before.Hits), int(after.Misses-before.Misses)
	asked := filters * storeKeys / 2
	if total := denied + passed; total < asked-10 || total > asked || passed < asked/200 || passed > asked/50 {
		s.Errorf("filters denied %d strangers and passed %d, of about %d", denied, passed, asked)
	}
}

// lookUp asks for every second key. Unlike Get, an iterator can use the filters of the last level.
func (s *store) lookUp(first int) {
	s.Helper()
	for i := first; i < storeKeys; i += 2 {
		key, member := storeKey(i), i%2 == 0
		// A fresh iterator, since one that has a position may skip the filter.
		iter, err := s.db.NewIter(&pebble.IterOptions{UseL6Filters: true})
		s.must(err)
		if found := iter.SeekPrefixGE(key); found != member || found && !bytes.Equal(iter.Value(), key) {
			s.Errorf("%s: found is %v, or the value is wrong", key, found)
		}
		s.must(iter.Close())
	}
}

func TestDatabase(t *testing.T) {
	// Row blocks and column blocks have different table writers.
	for _, format := range []pebble.FormatMajorVersion{pebble.FormatDefault, pebble.FormatNewest} {
		t.Run(format.String(), func(t *testing.T) {
			s := newStore(t)
			s.reopen(format, Rate(0.01))
			s.flush(0)
			s.flush(2)
			s.wantKeys(2)
			s.compact()
			s.wantKeys(1)
			s.reopen(format, Rate(0.0001))
			s.wantPolicies(Name)
			s.wantKeys(1)
		})
	}
}

func TestGetUsesFilters(t *testing.T) {
	s := newStore(t)
	s.reopen(pebble.FormatNewest, LikeBloom(10))
	s.flush(0)
	for i := range storeKeys {
		_, closer, err := s.db.Get(storeKey(i))
		if i%4 == 0 {
			s.must(err)
			s.must(closer.Close())
		} else if !errors.Is(err, pebble.ErrNotFound) {
			t.Fatalf("%s: %v", storeKey(i), err)
		}
	}
	if denied, strangers := s.db.Metrics().Filter.Hits, int64(storeKeys*3/4); denied < strangers*98/100 {
		t.Errorf("the filter denied %d of %d strangers", denied, strangers)
	}
}

// Pebble writes a filter block of no bytes for a table that has no point keys, without asking the writer.
func TestTableWithoutKeys(t *testing.T) {
	s := newStore(t)
	s.reopen(pebble.FormatNewest, LikeBloom(10))
	s.flush(0)
	s.must(s.db.DeleteRange(storeKey(0), storeKey(storeKeys), pebble.NoSync))
	s.must(s.db.Flush())
	if _, _, err := s.db.Get(storeKey(4)); !errors.Is(err, pebble.ErrNotFound) {
		t.Errorf("a deleted key gives %v", err)
	}
}

func TestMigration(t *testing.T) {
	const format = pebble.FormatNewest
	s, old := newStore(t), bloom.FilterPolicy(10)
	s.reopen(format, old)
	s.flush(0)

	s.reopen(format, LikeBloom(10), old)
	s.flush(2)
	s.wantPolicies(Name, old.Name())
	s.wantKeys(2)

	// A table whose policy is not listed is read without its filter, whichever way one switches.
	s.reopen(format, LikeBloom(10))
	s.wantKeys(1)
	s.reopen(format, old)
	s.wantKeys(1)

	s.reopen(format, LikeBloom(10))
	s.compact()
	s.wantPolicies(Name)
	s.wantKeys(1)
}
