package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// The bounds that docs/guarantees.md gives.
const (
	resumeBound = 2 * time.Second
	answerBound = 5 * time.Second
)

// figures describe one episode, or the sum and the worst of several.
type figures struct {
	faults, operations, decided, orders, inDoubt, froze, slipped int
	// resume is from Redis being writable until the slower endpoint has served a buyer.
	resume, slowest time.Duration
}

func measure(e *episode) figures {
	h := &e.history
	f := figures{faults: 1, operations: len(h.Operations), orders: len(acknowledged(h)), slipped: slipped(h)}
	if e.froze {
		f.froze = 1
	}
	resumed := map[int]bool{}
	for _, op := range h.Operations {
		if op.decided() {
			f.decided++
		} else if op.inDoubt() {
			f.inDoubt++
		}
		f.slowest = max(f.slowest, op.End.Sub(op.Start))
		if !e.writable.IsZero() && op.resumes() && op.End.After(e.writable) && !resumed[op.Endpoint] {
			resumed[op.Endpoint], f.resume = true, max(f.resume, op.End.Sub(e.writable))
		}
	}
	return f
}

func (f figures) plus(g figures) figures {
	return figures{
		f.faults + g.faults, f.operations + g.operations, f.decided + g.decided, f.orders + g.orders, f.inDoubt + g.inDoubt,
		f.froze + g.froze, f.slipped + g.slipped, max(f.resume, g.resume), max(f.slowest, g.slowest),
	}
}

type result struct {
	step
	figures
	found violations
	// err says that the episode could not be played to its end.
	err      error
	evidence string
}

func (r result) failed() bool { return r.err != nil || len(r.found) > 0 }

func (r result) String() string {
	lines := append([]string{fmt.Sprintf("%3d %-10s %-26s %6d operations, resumed in %.2f s, slowest %.2f s",
		r.number, r.topology, r.fault.name, r.operations, r.resume.Seconds(), r.slowest.Seconds())}, r.found.lines()...)
	if r.froze > 0 {
		lines[0] += fmt.Sprintf(", froze after %d orders", r.slipped)
	}
	if r.err != nil {
		lines = append(lines, r.err.Error())
	}
	if r.evidence != "" {
		lines = append(lines, "history and logs: "+r.evidence)
	}
	return strings.Join(lines, "\n    FAILED ")
}

// report prints the figures by fault, and says whether every promise and bound held.
func report(out io.Writer, results []result) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nFAULT\tTIMES\tOPERATIONS\tDECIDED\tORDERS\tIN DOUBT\tFROZE\tSLIPPED\tRESUME\tSLOWEST")
	row := func(name string, f figures) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%.2f s\t%.2f s\n",
			name, f.faults, f.operations, f.decided, f.orders, f.inDoubt, f.froze, f.slipped, f.resume.Seconds(), f.slowest.Seconds())
	}
	var total figures
	byFault := map[string]figures{}
	var problems []string
	for _, r := range results {
		total, byFault[r.fault.name] = total.plus(r.figures), byFault[r.fault.name].plus(r.figures)
		if r.failed() || r.resume > resumeBound || r.slowest > answerBound {
			problems = append(problems, r.String())
		}
	}
	for _, f := range faults {
		if sum, ok := byFault[f.name]; ok {
			row(f.name, sum)
		}
	}
	row("all", total)
	if err := table.Flush(); err != nil || len(problems) == 0 {
		return err
	}
	slices.Sort(problems)
	return fmt.Errorf("these steps failed, took over %s to resume or over %s to answer; replay one with -step:\n%s",
		resumeBound, answerBound, strings.Join(problems, "\n"))
}
