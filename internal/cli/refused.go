package cli

import (
	"github.com/spf13/cobra"

	"flashsale.dev/operator/internal/sale"
)

func refusedCommand(c *connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "refused NAME",
		Short:   "Export the buyers who were turned away as sold out",
		Long:    "Export the buyers who were turned away as sold out. A sale keeps them only if it has spec.keepRefused.",
		Example: "  kubectl flashsale refused sneakers -n shop -o csv > waiting-list.csv",
	}
	format := exportFormatFlag(cmd)
	return c.saleVerb(cmd, anyKey, func(cmd *cobra.Command, t target) error {
		// Pages are retried and this is not, so a wrong address fails at once.
		if _, err := t.Report(cmd.Context()); err != nil {
			return err
		}
		catchInterrupt(cmd)
		return export(cmd, format, t.Refused(cmd.Context()), 0, table[sale.RefusedBuyer]{
			header: []string{"buyer", "at"},
			rows:   func(r sale.RefusedBuyer) [][]string { return [][]string{{textCell(r.Buyer), csvTime(r.At)}} },
		})
	})
}
