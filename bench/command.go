package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// timeCommand prints the speed of the pleat command, beside that of wc, which only reads the lines.
func (b *bench) timeCommand(w workload[uint64]) error {
	path := func(name string) string { return filepath.Join(b.dir, name) }
	pleat, members, absent, table := path("pleat.exe"), path("members.txt"), path("absent.txt"), path("members.csv")
	// From the workspace at the root, which joins the command to this checkout's library.
	if out, err := exec.Command("go", "build", "-C", "..", "-o", pleat, "./cmd/pleat").CombinedOutput(); err != nil {
		return fmt.Errorf("building the command: %w\n%s", err, out)
	}
	const line, row = "%016x\n", "first,%016x,last\n"
	n := len(w.sets[0])
	if err := errors.Join(writeLines(members, line, w.sets[0]), writeLines(absent, line, w.absent), writeLines(table, row, w.sets[0])); err != nil {
		return err
	}

	// counting is a job whose output starts with a count of lines, for judge.
	counting := func(name string, lines int, judge func(count, of int) error, program string, args ...string) *job {
		var out []byte
		return &job{
			name: name, units: lines,
			run: func() (err error) { out, err = command(program, args...).Output(); return },
			check: func() error {
				var count int
				if _, err := fmt.Sscan(string(out), &count); err != nil {
					return err
				}
				return judge(count, lines)
			},
		}
	}
	mostRefused := func(refused, of int) error { return fewFound(defaultRate)(of-refused, of) }
	jobs := []*job{counting("wc -l", n, allFound, "wc", "-l", members)}
	for _, workers := range []string{"-j1", "-j2"} {
		filter := path("filter" + workers) // the queries of it are the build's check
		jobs = append(jobs,
			&job{name: "pleat build " + workers, units: n, run: func() error { return command(pleat, "build", workers, "-q", "-o", filter, members).Run() }},
			counting("pleat query -c "+workers+", members", n, allFound, pleat, "query", workers, "-c", filter, members),
			counting("pleat query -c "+workers+" -d , -f 2, members", n, allFound, pleat, "query", workers, "-c", "-d", ",", "-f", "2", filter, table),
			counting("pleat query -vc "+workers+", absent keys", len(w.absent), mostRefused, pleat, "query", workers, "-vc", filter, absent))
	}
	if err := interleave(b.rounds, jobs); err != nil {
		return err
	}
	printTable(b.out, []string{commas(n) + " keys", "lines", "ms a run", "ns a line"}, mapped(jobs, func(j *job) []string {
		return []string{j.name, commas(j.units), figure(j.median() * float64(j.units) / 1e6), figure(j.median())}
	}))
	return nil
}

func command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Stderr = os.Stderr
	return cmd
}

func writeLines(path, layout string, keys []uint64) error {
	var lines []byte
	for _, key := range keys {
		lines = fmt.Appendf(lines, layout, key)
	}
	return os.WriteFile(path, lines, 0o666)
}
