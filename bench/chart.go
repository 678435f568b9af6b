package main

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"image"
	"math"
	"slices"
	"strings"
)

const chartWidth, chartHeight = 920, 470

// The chart paints its own background, so it stays legible on a page whose theme is not the system's.
const chartStyle = `
text { font: 12px sans-serif; fill: #1f2328 }
.title { font-size: 14px; font-weight: bold }
.note { fill: #59636e }
.page, circle.batch { fill: #fff }
.grid { stroke: #e1e5ea }
.ours { color: #0969da }
.peer { color: #59636e }
.ours text { fill: currentColor; font-weight: bold }
.mark { fill: currentColor; stroke: currentColor; stroke-width: 1.5 }
@media (prefers-color-scheme: dark) {
	text { fill: #f0f6fc }
	.note { fill: #9198a1 }
	.page, circle.batch { fill: #0d1117 }
	.grid { stroke: #2a313c }
	.ours { color: #58a6ff }
	.peer { color: #9198a1 }
}`

// chart draws space against speed as SVG, for building and for querying.
func chart(c comparison, machine string) []byte {
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>Space against speed, for filters of %s keys</title>
<style>%s
</style>
<rect class="page" width="%[1]d" height="%[2]d" rx="6"/>
`, chartWidth, chartHeight, commas(c.n), chartStyle)

	build := panel{svg: &svg, area: image.Rect(50, 45, 440, 385)}
	build.draw("Build, ns a key", c.rows, func(r *row) []*job { return []*job{r.build} })
	query := panel{svg: &svg, area: image.Rect(510, 45, 900, 385)}
	query.draw("Query of an absent key, ns: ● single, ○ in a batch", c.rows, func(r *row) []*job {
		if r.batch.miss == nil {
			return []*job{r.single.miss}
		}
		return []*job{r.single.miss, r.batch.miss}
	})

	for i, note := range []string{
		fmt.Sprintf("%s keys, and every filter at a false-positive rate of 1/%s. Ours are in blue. Lower and further left is better.", commas(c.n), commas(c.oneIn)),
		machine + ".",
	} {
		build.text(image.Pt(build.area.Min.X, chartHeight-28+16*i), "note", "start", note)
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}

// A panel plots the space over the bound across, and time upward, both on log scales.
type panel struct {
	svg  *bytes.Buffer
	area image.Rectangle

	logOver, logTime span
	taken            []image.Rectangle // by each row's marks, then by labels
}

type span struct{ low, high float64 }

func spanOf(values []float64, margin float64) span {
	return span{slices.Min(values) - margin, slices.Max(values) + margin}
}

// scale maps the span onto the pixels from one coordinate to another.
func (s span) scale(v float64, from, to int) int {
	return from + int(math.Round(float64(to-from)*(v-s.low)/(s.high-s.low)))
}

// ticks gives the numbers in the span, which is of logarithms, that have the one digit 1, 2 or 5.
func (s span) ticks() (all []float64) {
	for decade := math.Floor(s.low); decade < s.high; decade++ {
		for _, digit := range []float64{1, 2, 5} {
			if log := decade + math.Log10(digit); s.low <= log && log <= s.high {
				all = append(all, digit*math.Pow10(int(decade)))
			}
		}
	}
	return all
}

// logOver gives the logarithm of a share over the bound. A filter with no such figure is drawn at 0.1%.
func logOver(share float64) float64 { return math.Log10(max(share, 0.001)) }

func (p *panel) x(over float64) int {
	return p.logOver.scale(logOver(over), p.area.Min.X, p.area.Max.X)
}
func (p *panel) y(ns float64) int { return p.logTime.scale(math.Log10(ns), p.area.Max.Y, p.area.Min.Y) }

// draw plots each row's first job as a dot, and its second, if any, as a ring.
func (p *panel) draw(title string, rows []*row, jobs func(*row) []*job) {
	p.logOver = spanOf(mapped(rows, func(r *row) float64 { return logOver(r.over()) }), 0.2)
	p.logTime = spanOf(mapped(slices.Concat(mapped(rows, jobs)...), func(j *job) float64 { return math.Log10(j.median()) }), 0.25)
	p.text(p.area.Min.Sub(image.Pt(0, 18)), "title", "start", title)
	p.grid()

	marks := mapped(rows, func(r *row) []image.Point {
		return mapped(jobs(r), func(j *job) image.Point { return image.Pt(p.x(r.over()), p.y(j.median())) })
	})
	p.taken = mapped(marks, func(m []image.Point) image.Rectangle { return image.Rectangle{m[0], m[len(m)-1]}.Canon().Inset(-6) })
	for i, r := range rows {
		class := "ours"
		if r.isPeer() {
			class = "peer"
		}
		fmt.Fprintf(p.svg, "<g class=%q>\n", class)
		dot := marks[i][0]
		for _, ring := range marks[i][1:] {
			p.line("mark", dot, ring)
			p.circle("mark batch", ring)
		}
		p.circle("mark", dot)
		p.label(marks[i][len(marks[i])-1], p.taken[i], strings.TrimPrefix(r.name, "pleat "), excess(r.over()))
		p.svg.WriteString("</g>\n")
	}
}

func (p *panel) grid() {
	left, top, right, bottom := p.area.Min.X, p.area.Min.Y, p.area.Max.X, p.area.Max.Y
	for _, over := range p.logOver.ticks() {
		x := p.x(over)
		p.line("grid", image.Pt(x, top), image.Pt(x, bottom))
		p.text(image.Pt(x, bottom+16), "note", "middle", fmt.Sprintf("%.4g%%", 100*over))
	}
	p.text(image.Pt((left+right)/2, bottom+33), "note", "middle", "space over the least possible")
	for _, ns := range p.logTime.ticks() {
		y := p.y(ns)
		p.line("grid", image.Pt(left, y), image.Pt(right, y))
		p.text(image.Pt(left-6, y+4), "note", "end", fmt.Sprint(ns))
	}
}

// label writes a name over a figure, beside a dot or above or below all of its marks, wherever they cover least.
func (p *panel) label(dot image.Point, marks image.Rectangle, name, figure string) {
	const letter, line, gap = 8, 14, 9 // in pixels
	type place struct {
		box    image.Rectangle
		anchor string
		x      int
	}
	width := letter * len(name)
	var places []place
	for _, top := range []int{dot.Y - line/2, dot.Y - 3*line/2, dot.Y - 2*line - gap/2, dot.Y + gap/2} {
		places = append(places,
			place{image.Rect(dot.X+gap, top, dot.X+gap+width, top+2*line), "start", dot.X + gap},
			place{image.Rect(dot.X-gap-width, top, dot.X-gap, top+2*line), "end", dot.X - gap})
	}
	for _, top := range []int{marks.Min.Y - 2*line, marks.Max.Y} {
		places = append(places,
			place{image.Rect(dot.X-width/2, top, dot.X+width/2, top+2*line), "middle", dot.X},
			place{image.Rect(dot.X-gap, top, dot.X-gap+width, top+2*line), "start", dot.X - gap},
			place{image.Rect(dot.X+gap-width, top, dot.X+gap, top+2*line), "end", dot.X + gap})
	}
	best := slices.MinFunc(places, func(a, b place) int { return cmp.Compare(p.clash(a.box), p.clash(b.box)) })
	p.taken = append(p.taken, best.box.Inset(-gap/2))
	for i, s := range []string{name, figure} {
		p.text(image.Pt(best.x, best.box.Min.Y+(i+1)*line-3), "label", best.anchor, s)
	}
}

// clash counts the pixels of a box that are taken, or outside the panel.
func (p *panel) clash(box image.Rectangle) int {
	pixels := func(r image.Rectangle) int { return r.Dx() * r.Dy() }
	sum := pixels(box) - pixels(box.Intersect(p.area))
	for _, other := range p.taken {
		sum += pixels(box.Intersect(other))
	}
	return sum
}

func (p *panel) text(at image.Point, class, anchor, s string) {
	fmt.Fprintf(p.svg, `<text class=%q x="%d" y="%d" text-anchor=%q>%s</text>`+"\n", class, at.X, at.Y, anchor, html.EscapeString(s))
}

func (p *panel) line(class string, from, to image.Point) {
	fmt.Fprintf(p.svg, `<path class=%q d="M%d %dL%d %d"/>`+"\n", class, from.X, from.Y, to.X, to.Y)
}

func (p *panel) circle(class string, at image.Point) {
	fmt.Fprintf(p.svg, `<circle class=%q cx="%d" cy="%d" r="4.5"/>`+"\n", class, at.X, at.Y)
}
