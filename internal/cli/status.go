package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"flashsale.dev/operator/internal/cli/retry"
	"flashsale.dev/operator/internal/client"
	"flashsale.dev/operator/internal/sale"
)

type status struct {
	Sale string `json:"sale"`
	sale.Report
	Consumers []sale.Consumer `json:"consumers"`
}

func statusCommand(c *connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status NAME",
		Short:   "Show goods, the countdown, refusals and consumers' lag",
		Example: "  kubectl flashsale status sneakers -n shop --watch",
	}
	output := outputFlag(cmd)
	watch := cmd.Flags().BoolP("watch", "w", false, "Show it again every second")
	return c.saleVerb(cmd, anyKey, func(cmd *cobra.Command, t target) error {
		s, err := readStatus(cmd.Context(), t)
		for err == nil {
			if *watch {
				fmt.Fprint(cmd.OutOrStdout(), nextFrame(cmd.OutOrStdout(), output.format.value))
			}
			if err := output.print(cmd, s, s.describe); err != nil || !*watch {
				return err
			}
			time.Sleep(time.Second)
			s, err = retry.Do(cmd.Context(), func() (status, error) { return readStatus(cmd.Context(), t) })
		}
		return err
	})
}

func nextFrame(out io.Writer, format string) string {
	switch {
	case format == "yaml":
		return "---\n"
	case format == "text" && isTerminal(out):
		return "\x1b[H\x1b[2J"
	default:
		return "\n"
	}
}

func readStatus(ctx context.Context, t target) (status, error) {
	report, err := t.Report(ctx)
	if err != nil {
		return status{}, err
	}
	consumers, err := t.Consumers(ctx)
	// A public sale shows its counts without a key, but not its consumers.
	if client.Code(err) == sale.CodeUnauthorized {
		err = nil
	}
	return status{t.name.String(), report, consumers}, err
}

func (s status) describe(w io.Writer) {
	fmt.Fprintf(w, "%s is %s in round %d%s\n", s.Sale, s.Phase, s.Number, s.countdown())
	if s.Phase == sale.Frozen {
		fmt.Fprintln(w, "Redis has lost orders. The ways out are restore, accept-loss and a higher spec.resetCounter.")
	}
	describeGoods(w, s.Round)
	if len(s.Refused) > 0 {
		fmt.Fprintln(w, "\nREFUSED\tTIMES")
		mostFirst := func(a, b sale.Code) int { return cmp.Or(cmp.Compare(s.Refused[b], s.Refused[a]), cmp.Compare(a, b)) }
		for _, code := range slices.SortedFunc(maps.Keys(s.Refused), mostFirst) {
			fmt.Fprintf(w, "%s\t%s\n", code, grouped(s.Refused[code]))
		}
	}
	if len(s.Consumers) > 0 {
		fmt.Fprintln(w, "\nLAG\tCONSUMER")
		for _, consumer := range s.Consumers {
			fmt.Fprintf(w, "%s\t%s\n", grouped(consumer.Lag), shown(consumer.Name))
		}
	}
}

// describeGoods puts ids last, where wide scripts cannot push the columns out of line.
func describeGoods(w io.Writer, round sale.Round) {
	row := func(id string, n sale.Counts) {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n",
			bar(n.Sold, n.Held, n.Stock), grouped(n.Stock), grouped(n.Sold), grouped(n.Held), grouped(n.Remaining), id)
	}
	fmt.Fprintln(w, "\n█ sold  ▒ held\tSTOCK\tSOLD\tHELD\tREMAINING\tGOOD")
	for _, good := range round.Goods {
		row(shown(good.ID), good.Counts)
	}
	if len(round.Goods) > 1 {
		row("(all)", round.Counts)
	}
}

// countdown goes by the server's clock, as the sale does.
func (s status) countdown() string {
	verb, at := "opens", s.OpensAt
	if !at.After(s.ServerTime) {
		verb, at = "closes", s.ClosesAt
	}
	if !at.After(s.ServerTime) {
		return ""
	}
	return fmt.Sprintf("; %s in %s, at %s", verb, span(at.Sub(s.ServerTime)), at.Local().Format(timeLayout))
}
