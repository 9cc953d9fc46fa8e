package cli

import (
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"flashsale.dev/operator/internal/client"
	"flashsale.dev/operator/internal/sale"
)

func ordersCommand(c *connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "orders NAME",
		Short: "Export orders as JSON Lines or CSV",
		Long: `Export orders, oldest first. JSON Lines is exact, and is what restore reads.
CSV is for spreadsheets, and has one row for each line of a basket.`,
		Example: `  kubectl flashsale orders sneakers -n shop > sneakers.jsonl
  kubectl flashsale orders sneakers -n shop --state sold -o csv > sold.csv`,
	}
	var states []string
	for _, state := range sale.States {
		states = append(states, string(state))
	}
	var filter client.OrderFilter
	format := exportFormatFlag(cmd)
	state := choiceFlag(cmd, "state", "", "", "Only orders in this state", states...)
	cmd.Flags().StringVar(&filter.Buyer, "buyer", "", "Only this buyer's orders")
	cmd.Flags().StringVar(&filter.Key, "idempotency-key", "", "Only the order with this key; needs --buyer")
	cmd.Flags().Int64Var(&filter.Round, "round", 0, "Only orders of this round")
	return c.saleVerb(cmd, anyKey, func(cmd *cobra.Command, t target) error {
		filter.State = sale.State(state.value)
		// Pages are retried and this is not, so a wrong address fails at once.
		report, err := t.Report(cmd.Context())
		if err != nil {
			return err
		}
		var total int64
		if filter == (client.OrderFilter{}) {
			total = report.Orders
		}
		catchInterrupt(cmd)
		return export(cmd, format, t.Orders(cmd.Context(), filter), total, orderTable)
	})
}

var orderTable = table[sale.Order]{
	header: []string{"id", "key", "buyer", "state", "round", "window", "createdAt", "expiresAt", "good", "quantity", "metadata"},
	rows: func(o sale.Order) (rows [][]string) {
		var metadata []byte
		if len(o.Metadata) > 0 {
			// Strings that came from JSON always encode.
			metadata, _ = json.Marshal(o.Metadata, json.Deterministic(true))
		}
		for _, item := range o.Items {
			rows = append(rows, []string{
				textCell(o.ID), textCell(o.Key), textCell(o.Buyer), string(o.State), strconv.FormatInt(o.Round, 10), textCell(o.Window),
				csvTime(o.CreatedAt), csvTime(o.ExpiresAt), textCell(item.Good), strconv.FormatInt(item.Quantity, 10), textCell(string(metadata)),
			})
		}
		return rows
	},
}
