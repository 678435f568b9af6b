package main

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// A progress shows a bar for one stage of work at a time. The zero progress shows nothing.
type progress struct {
	terminal io.Writer
	bar      *progressbar.ProgressBar
}

// begin replaces the bar. A total of -1 is unknown.
func (p *progress) begin(stage string, total int64, options ...progressbar.Option) {
	p.end()
	if p.terminal == nil || total == 0 {
		return
	}
	p.bar = progressbar.NewOptions64(total, append(options,
		progressbar.OptionSetWriter(p.terminal),
		progressbar.OptionSetDescription(stage),
		progressbar.OptionSetWidth(20),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetSpinnerChangeInterval(0), // no goroutine that draws after end
		progressbar.OptionClearOnFinish(),
	)...)
}

func (p *progress) beginReading(size int64) {
	p.begin("reading", size, progressbar.OptionShowBytes(true), progressbar.OptionShowCount(), progressbar.OptionShowTotalBytes(size > 0))
}

// set moves the bar. Failing to draw is no reason to stop a build.
func (p *progress) set(done int64) {
	if p.bar != nil {
		_ = p.bar.Set64(done)
	}
}

// end leaves the terminal's line clear.
func (p *progress) end() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
