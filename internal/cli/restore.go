package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"flashsale.dev/operator/internal/cli/backup"
	"flashsale.dev/operator/internal/cli/retry"
	"flashsale.dev/operator/internal/sale"
)

type restoration struct {
	sale.Restored
	Shortfalls []shortfall `json:"shortfalls"`
	Thawed     bool        `json:"thawed"`
}

func restoreCommand(c *connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore NAME -f FILE",
		Short: "Put exported orders back into a frozen sale, and thaw it",
		Long: `Put exported orders back into a frozen sale, and thaw it.

Files are JSON Lines of orders or of events, in any order; the latest state of each order wins.
Nothing is sent until all of them have been read and found sound. It is safe to run again.
The sale stays frozen if it then has fewer units held or sold than the FlashSale's status last counted.`,
		Example: "  kubectl flashsale restore sneakers -n shop -f sneakers.jsonl -f later-events.jsonl",
	}
	output, consent := outputFlag(cmd), yesFlag(cmd)
	paths := cmd.Flags().StringArrayP("filename", "f", nil, "File of orders or events, or - for stdin; may be repeated")
	keepFrozen := cmd.Flags().Bool("keep-frozen", false, "Merge the orders and do not thaw, to look first or to add more")
	ignoreConflicts := cmd.Flags().Bool("ignore-conflicts", false, "Thaw even if some orders' keys belong to other orders in the ledger")
	cobra.CheckErr(cmd.MarkFlagRequired("filename"))
	return c.saleVerb(cmd, adminKey, func(cmd *cobra.Command, t target) error {
		if slices.Contains(*paths, "-") && !consent.given {
			return misuse("stdin cannot carry both the orders and your answer; pass --yes, or name a file")
		}
		spool, err := backup.NewSpool()
		if err != nil {
			return err
		}
		defer spool.Close()
		if err := readBackups(cmd, spool, *paths); err != nil {
			return misuse("%w\nNothing was restored", err)
		}
		// A restore must work without the cluster, too.
		counts, err := c.lastGoodCounts(cmd.Context(), t.name)
		if err != nil {
			fmt.Fprintf(cmd.ErrOrStderr(), "warning: a stale or short file will go unnoticed, since the FlashSale's status cannot be read: %v\n", err)
		}
		consequence := fmt.Sprintf("This merges %s into %s.", counted(spool.Len(), "record"), t.name)
		if !*keepFrozen {
			consequence += " The sale then thaws, and the units of any order that is still missing go on sale again."
		}
		if err := consent.ask(cmd, t.name, consequence); err != nil {
			return err
		}
		var result restoration
		if result.Restored, err = merge(cmd, t, spool); err == nil {
			result.Shortfalls, err = findShortfalls(cmd.Context(), t, counts)
		}
		if err != nil {
			return fmt.Errorf("the restore stopped, and thawed nothing: %w", err)
		}
		switch {
		case len(result.Conflicts) > 0 && !*ignoreConflicts:
			err = answerNo("the sale stays frozen, since %s could not be restored; to thaw without them, add --ignore-conflicts",
				counted(len(result.Conflicts), "order"))
		case *keepFrozen:
		case len(result.Shortfalls) > 0:
			err = answerNo("the sale stays frozen, since its status counted more units than it now has: the files are stale or cut short, "+
				"unless those units came back just before the loss\n"+
				"Restore the missing orders too or, to thaw with what is merged, run: kubectl flashsale accept-loss %s -n %s", t.name.Name, t.name.Namespace)
		default:
			err = t.FinishRestore(cmd.Context())
			result.Thawed = err == nil
		}
		return errors.Join(output.print(cmd, result, result.describe), err)
	})
}

func readBackups(cmd *cobra.Command, spool *backup.Spool, paths []string) error {
	progress := newProgress(cmd)
	progress.Begin("Read", 0)
	defer progress.End()
	for _, path := range paths {
		if err := readInput(cmd, path, func(name string, text io.Reader) error {
			return backup.Read(name, text, func(order sale.Order) error {
				progress.Add(1)
				return spool.Add(order)
			})
		}); err != nil {
			return err
		}
	}
	return nil
}

func merge(cmd *cobra.Command, t target, spool *backup.Spool) (sale.Restored, error) {
	progress := newProgress(cmd)
	progress.Begin("Merged", spool.Len())
	defer progress.End()
	var sum sale.Restored
	err := spool.Batches(func(orders []sale.Order) error {
		got, err := retry.Do(cmd.Context(), func() (sale.Restored, error) { return t.Restore(cmd.Context(), orders) })
		if err != nil {
			return err
		}
		sum.Restored += got.Restored
		sum.Unchanged += got.Unchanged
		sum.Conflicts = append(sum.Conflicts, got.Conflicts...)
		progress.Add(len(orders))
		return nil
	})
	slices.Sort(sum.Conflicts)
	sum.Conflicts = slices.Compact(sum.Conflicts)
	return sum, err
}

func (r restoration) describe(w io.Writer) {
	fmt.Fprintf(w, "Restored:\t%s\nUnchanged:\t%s\n", grouped(r.Restored.Restored), grouped(r.Unchanged))
	if len(r.Conflicts) > 0 {
		fmt.Fprintf(w, "Conflicts:\t%s\n", strings.Join(r.Conflicts, "\n\t"))
	}
	if r.Thawed {
		fmt.Fprintln(w, "The sale has thawed.")
	} else {
		fmt.Fprintln(w, "The sale has not been thawed.")
	}
	if len(r.Shortfalls) > 0 {
		describeShortfalls(w, r.Shortfalls)
	}
}
