package hugepage

import "golang.org/x/sys/unix"

// advise is only a hint, so it has no error worth reporting.
func advise(pages []byte) { unix.Madvise(pages, unix.MADV_HUGEPAGE) }
