package cli_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"flashsale.dev/operator/internal/client"
	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
)

// settledShop has an order in each state that needs no waiting, and text that a spreadsheet would spoil.
func settledShop(t *testing.T) shop {
	t.Helper()
	s := newShop(t, oneGood+`hold: 10m, windows: [{name: 预售, start: "2020-01-01T00:00:00Z"}]`)
	withMetadata := purchase("=李\t雷", "a")
	withMetadata.Metadata = map[string]string{"note": "line\nbreak"}
	s.buy(withMetadata, sale.Confirm)
	s.buy(purchase("007", "a"))
	s.buy(purchase("released", "a"), sale.Release)
	s.buy(purchase("refunded", "a"), sale.Confirm, sale.Refund)
	s.awaitStatus()
	return s
}

// awaitStatus waits until the resource's status has caught up with the ledger.
func (s shop) awaitStatus() {
	s.t.Helper()
	counts := s.counts()
	want := fmt.Sprintf("%d held, %d sold", counts.Held, counts.Sold)
	testbed.Eventually(s.t, func() error {
		if got := kubectl(s.t, "", "get", "fs", s.name, "-o", "jsonpath={.status.held} held, {.status.sold} sold"); got != want {
			return fmt.Errorf("the status has %s, want %s", got, want)
		}
		return nil
	})
}

func (s shop) hasOrders(want []sale.Order) {
	s.t.Helper()
	byID := cmpopts.SortSlices(func(a, b sale.Order) bool { return a.ID < b.ID })
	if diff := cmp.Diff(want, s.orders(), byID, cmpopts.EquateEmpty()); diff != "" {
		s.t.Fatal(diff)
	}
}

func TestRestoreOfAnExportBringsBackStockOrdersAndKeys(t *testing.T) {
	s := settledShop(t)
	orders, counts := s.orders(), s.counts()
	export := run(t, "orders", s.name).exits(0).stdout
	run(t, "restore", s.name, "-f", file(t, export), "--yes").exits(1, "not_frozen")
	s.lose()
	run(t, "status", s.name).exits(0, "is Frozen", "restore")
	runWith(t, "y\n", "restore", s.name, "-f", file(t, export)).exits(1, "This merges 4 records", "nothing was changed")
	s.hasOrders(nil)

	runWith(t, " "+s.name+"\r\n", "restore", s.name, "-f", file(t, export)).exits(0, "Restored: 4", "has thawed")
	s.awaitPhase(sale.Open)
	s.hasOrders(orders)
	if got := s.counts(); got != counts {
		t.Errorf("counts are %+v, want %+v", got, counts)
	}
	if replay := s.buy(purchase("007", "a")); replay.ID != orders[1].ID {
		t.Errorf("an old key got %+v", replay)
	}
	run(t, "audit", s.name).exits(0)
}

func TestRestoreTakesEventsInAnyOrderAndFilesAsTheyWereSaved(t *testing.T) {
	s := settledShop(t)
	orders := s.orders()
	events, err := client.Collect(s.Events(t.Context()))
	must(t, err)
	var feed strings.Builder
	for _, event := range slices.Backward(events) {
		must(t, json.MarshalWrite(&feed, event))
		feed.WriteString("\n")
	}
	for _, text := range asSaved(t, feed.String()) {
		s.lose()
		runWith(t, text, "restore", s.name, "-f", "-", "--yes", "--keep-frozen").exits(0, "not been thawed")
		s.staysFrozen()
		s.hasOrders(orders)
		runWith(t, text, "restore", s.name, "-f", "-", "--yes").exits(0, "Restored: 0", "has thawed")
		s.awaitPhase(sale.Open)
	}
}

func TestRestoreSendsNothingFromInputThatIsPartialEmptyOrWrong(t *testing.T) {
	s := settledShop(t)
	export, table := run(t, "orders", s.name).exits(0).stdout, run(t, "orders", s.name, "-o", "csv").exits(0).stdout
	s.lose()
	for name, c := range map[string]struct{ input, says string }{
		"empty":               {"\r\n", "holds no orders"},
		"cut short":           {export[:len(export)-20], "line 4: the line ends in the middle"},
		"CSV":                 {table, "CSV is not exact enough"},
		"a misspelt member":   {export + strings.Replace(export, `"metadata"`, `"metdata"`, 1), "line 5: metdata: no order or event has"},
		"a time with a space": {strings.Replace(export, `"createdAt":"`, `"createdAt":" `, 1), "line 1: createdAt: write a time"},
		"an unknown state":    {strings.Replace(export, `"state":"refunded"`, `"state":"paid"`, 1), "line 4: state"},
		"no items":            {strings.ReplaceAll(export, `{"good":"a","quantity":1}`, ""), "line 1: items"},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, "restore", s.name, "--yes", "-f", file(t, export), "-f", file(t, c.input)).exits(2, c.says, "Nothing was restored")
		})
	}
	runWith(t, export, "restore", s.name, "-f", "-").exits(2, "--yes")
	s.staysFrozen()
	s.hasOrders(nil)
}

func TestRestoreDoesNotThawWithFewerUnitsThanTheStatusCounted(t *testing.T) {
	s := newShop(t, oneGood+"hold: 10m, "+open)
	s.buy(purchase("ann", "a"))
	beforePayment := run(t, "orders", s.name).exits(0).stdout
	s.buy(purchase("ann", "a"), sale.Confirm)
	s.buy(purchase("bob", "a"))
	whole := run(t, "orders", s.name).exits(0).stdout
	ann, bob, _ := strings.Cut(whole, "\n")
	restore := func(text string, args ...string) outcome {
		return runWith(t, text, append([]string{"restore", s.name, "-f", "-", "--yes"}, args...)...)
	}
	loseAll := func() {
		s.awaitPhase(sale.Open)
		s.awaitStatus()
		s.lose()
	}

	loseAll()
	restore(beforePayment+bob).exits(1, "stale or cut short", "GOOD 1 1 0 1 2 a")
	s.staysFrozen()
	restore(whole).exits(0, "has thawed")

	loseAll()
	restore(ann, "--keep-frozen").exits(0, "GOOD 1 1 1 1 0 a")
	restore(ann).exits(1, "stale or cut short", "accept-loss "+s.name+" -n default")
	s.staysFrozen()
	run(t, "accept-loss", s.name, "--yes").exits(0)
	if got := s.counts(); got.Sold != 1 || got.Held != 0 {
		t.Errorf("counts are %+v, want the one order that was merged", got)
	}
}

func TestRestoreWorksWithoutAClusterAndSaysWhatItCannotCheck(t *testing.T) {
	s := newShop(t, oneGood+open)
	s.buy(purchase("ann", "a"))
	export := file(t, run(t, "orders", s.name).stdout)
	s.lose()
	run(t, "restore", s.name, "-n", "default", "-f", export, "--yes", "--kubeconfig", file(t, "")).exits(0, "will go unnoticed", "has thawed")
}

// failAfter lets n requests to a route through, and refuses the rest.
func failAfter(t *testing.T, route string, n int64) string {
	t.Helper()
	var seen atomic.Int64
	return intercept(t, func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, route) || seen.Add(1) <= n {
			return false
		}
		w.WriteHeader(http.StatusInternalServerError)
		return true
	})
}

func TestAnExportOrARestoreThatFailsHalfwayThawsNothing(t *testing.T) {
	s := newShop(t, plenty+open)
	// At this size the limit in bytes binds before the limit in orders.
	s.fill(1100, map[string]string{"note": strings.Repeat("x", 1000)})
	whole := run(t, "orders", s.name).exits(0).stdout
	short := run(t, "orders", s.name, "--endpoint", failAfter(t, "/orders", 1)).exits(3, "incomplete").stdout
	s.lose()
	runWith(t, short, "restore", s.name, "-f", "-", "--yes").exits(2, "the export failed here")
	runWith(t, whole, "restore", s.name, "-f", "-", "--yes", "--endpoint", failAfter(t, "/restore", 1)).exits(3, "thawed nothing")
	s.staysFrozen()
	runWith(t, whole, "restore", s.name, "-f", "-", "--yes").exits(0, "has thawed")
	if got := s.counts().Sold; got != 1100 {
		t.Errorf("%d sold, want 1100", got)
	}
}

func TestRestoreRefusesAnotherSalesOrders(t *testing.T) {
	s, other := newShop(t, oneGood+open), settledShop(t)
	s.lose()
	runWith(t, run(t, "orders", other.name).stdout, "restore", s.name, "-f", "-", "--yes").exits(2, "same sale")
	s.staysFrozen()
}

func TestAcceptLossAsksAndThawsAndLaterConflictsKeepTheSaleFrozen(t *testing.T) {
	s := newShop(t, oneGood+open)
	forgotten := s.buy(purchase("ann", "a"))
	first := file(t, run(t, "orders", s.name).stdout)
	s.lose()
	run(t, "accept-loss", s.name).exits(1, "sold twice", "--yes")
	s.staysFrozen()
	runWith(t, s.name+"\n", "accept-loss", s.name).exits(0, "thawed")
	s.awaitPhase(sale.Open)

	s.buy(purchase("ann", "a"))
	second := file(t, run(t, "orders", s.name).stdout)
	s.lose()
	run(t, "restore", s.name, "-f", second, "-f", first, "--yes").exits(1, "Conflicts: "+forgotten.ID, "--ignore-conflicts")
	s.staysFrozen()
	run(t, "restore", s.name, "-f", second, "-f", first, "--yes", "--ignore-conflicts").exits(0, "has thawed")
}

func TestPurgeErasesOnlyADeletedSaleAndAsksFirst(t *testing.T) {
	s := newShop(t, oneGood+open)
	order := s.buy(purchase("ann", "a"))
	run(t, "purge", s.name, "--yes").exits(1, "not_deleted")
	kubectl(t, "", "delete", "fs", s.name)
	runWith(t, "another-sale\n", "purge", s.name).exits(1, "nothing was changed")
	run(t, "orders", s.name).exits(0, order.ID)
	runWith(t, s.name+"\n", "purge", s.name).exits(0, "purged")
	run(t, "orders", s.name).exits(1, "unknown_sale")
}
