package cli

import (
	"context"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"flashsale.dev/operator/api/v1alpha1"
	"flashsale.dev/operator/internal/cli/audit"
	"flashsale.dev/operator/internal/sale"
)

// shortfall is a good of which the resource's status counted more units than a restored ledger has.
type shortfall struct {
	Round  int64       `json:"round"`
	Good   string      `json:"good"`
	Status audit.Units `json:"status"`
	Ledger audit.Units `json:"ledger"`
}

// lastGoodCounts are all that tells a short file from a whole one: the status keeps them while a sale is frozen.
func (c *connection) lastGoodCounts(ctx context.Context, name sale.Name) (v1alpha1.FlashSaleStatus, error) {
	resources, err := c.resources(name.Namespace)
	if err != nil {
		return v1alpha1.FlashSaleStatus{}, err
	}
	fs, err := resources.Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil {
		return v1alpha1.FlashSaleStatus{}, err
	}
	return fs.Status, nil
}

func findShortfalls(ctx context.Context, t target, status v1alpha1.FlashSaleStatus) (found []shortfall, err error) {
	ledger := map[string]audit.Units{}
	for round, err := range t.Rounds(ctx) {
		if err != nil {
			return nil, err
		}
		if round.Number == status.Round {
			for _, good := range round.Goods {
				ledger[good.ID] = audit.Units{Held: good.Held, Sold: good.Sold}
			}
		}
	}
	for _, good := range status.Goods {
		// Fewer held units are no loss if they have been paid for since.
		if has := ledger[good.ID]; has.Sold < good.Sold || has.Held+has.Sold < good.Held+good.Sold {
			found = append(found, shortfall{status.Round, good.ID, audit.Units{Held: good.Held, Sold: good.Sold}, has})
		}
	}
	return found, nil
}

func describeShortfalls(w io.Writer, found []shortfall) {
	fmt.Fprintln(w, "\nROUND\tSOLD IN STATUS\tRESTORED\tHELD IN STATUS\tRESTORED\tGOOD")
	for _, s := range found {
		fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\t%s\n", s.Round,
			grouped(s.Status.Sold), grouped(s.Ledger.Sold), grouped(s.Status.Held), grouped(s.Ledger.Held), shown(s.Good))
	}
}
