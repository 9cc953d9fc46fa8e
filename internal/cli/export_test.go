package cli_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"flashsale.dev/operator/internal/sale"
)

const plenty = "goods: [{id: a, stock: 1000000}], "

// fill sells good a to n new buyers.
func (s shop) fill(n int, metadata map[string]string) {
	s.t.Helper()
	var group errgroup.Group
	group.SetLimit(32)
	for range n {
		group.Go(func() error {
			p := purchase(unique("buyer"), "a")
			p.Metadata = metadata
			_, err := s.Buy(s.t.Context(), p)
			return err
		})
	}
	must(s.t, group.Wait())
}

func jsonLines[T any](o outcome) (items []T) {
	o.t.Helper()
	for line := range strings.Lines(o.stdout) {
		var item T
		must(o.t, json.Unmarshal([]byte(line), &item))
		items = append(items, item)
	}
	return items
}

func csvRows(o outcome) [][]string {
	o.t.Helper()
	text, marked := strings.CutPrefix(o.stdout, "\ufeff")
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || !marked {
		o.t.Fatalf("not CSV with a byte-order mark: %v\n%s", err, o.stdout)
	}
	return rows
}

func TestOrdersExportsEveryPageThroughAPassingFailure(t *testing.T) {
	s := newShop(t, plenty+open)
	s.fill(2100, nil)
	var failed atomic.Bool
	flaky := intercept(t, func(w http.ResponseWriter, r *http.Request) bool {
		if !r.URL.Query().Has("cursor") || failed.Swap(true) {
			return false
		}
		w.WriteHeader(http.StatusBadGateway)
		return true
	})
	got := jsonLines[sale.Order](run(t, "orders", s.name, "--endpoint", flaky).exits(0, "Exported", "2,100 of 2,100"))
	if diff := cmp.Diff(s.orders(), got); diff != "" || !failed.Load() {
		t.Errorf("failure injected: %v\n%s", failed.Load(), diff)
	}
}

func TestOrdersExportsOnlyWhatItsFiltersMatch(t *testing.T) {
	s := newShop(t, plenty+"hold: 10m, "+open)
	sold, held := s.buy(purchase("ann", "a"), sale.Confirm), s.buy(purchase("bob & co", "a"))
	for _, c := range []struct {
		flags []string
		want  []sale.Order
	}{
		{[]string{"--state", "Sold"}, []sale.Order{sold}},
		{[]string{"--buyer", "bob & co", "--idempotency-key", "cart"}, []sale.Order{held}},
		{[]string{"--round", "2"}, nil},
	} {
		got := jsonLines[sale.Order](run(t, append([]string{"orders", s.name}, c.flags...)...).exits(0))
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%v: %s", c.flags, diff)
		}
	}
}

func TestTextInCSVStaysTextInASpreadsheet(t *testing.T) {
	s := newShop(t, plenty+open)
	cells := [][2]string{
		{"=1+1", "'=1+1"}, {"+4915112345", "'+4915112345"}, {"-2", "'-2"}, {"@sum", "'@sum"}, {" =1", "' =1"}, {"＝1", "'＝1"},
		{"a;=1", "a;'=1"}, {"007", "'007"}, {"12345678901234567890", "'12345678901234567890"}, {"1E5", "'1E5"}, {"3-4", "'3-4"},
		{"MAR1", "'MAR1"}, {"true", "'true"}, {"'quoted", "''quoted"},
		{"42", "42"}, {"ann@example.com", "ann@example.com"}, {`李, "雷"`, `李, "雷"`}, {"size-42", "size-42"},
	}
	for _, cell := range cells {
		s.buy(purchase(cell[0], "a"))
	}
	rows := csvRows(run(t, "orders", s.name, "-o", "csv").exits(0))
	for i, cell := range cells {
		if got := rows[i+1][2]; got != cell[1] {
			t.Errorf("buyer %q is written as %q, want %q", cell[0], got, cell[1])
		}
	}
}

func TestCSVHasARowForEachLineOfABasket(t *testing.T) {
	s := newShop(t, "goods: [{id: a, stock: 5}, {id: b, stock: 5}], maxPerBuyer: 5, "+open)
	o := s.buy(sale.Purchase{
		Buyer: "ann", Key: "k", Items: []sale.Item{{Good: "a", Quantity: 2}, {Good: "b", Quantity: 1}}, Metadata: map[string]string{"via": "app"},
	})
	var got []string
	for _, row := range csvRows(run(t, "orders", s.name, "-o", "csv").exits(0)) {
		got = append(got, strings.TrimPrefix(strings.Join(row, "|"), "'"))
	}
	order := fmt.Sprintf("%s|k|ann|sold|1||%s||", o.ID, o.CreatedAt.UTC().Format("2006-01-02T15:04:05.000Z"))
	if diff := cmp.Diff([]string{
		"id|key|buyer|state|round|window|createdAt|expiresAt|good|quantity|metadata", order + `a|2|{"via":"app"}`, order + `b|1|{"via":"app"}`,
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRefusedExportsThoseWhoWereTurnedAway(t *testing.T) {
	s := newShop(t, "goods: [{id: a, stock: 0}], keepRefused: 10, "+open)
	run(t, "buy", s.name, "--buyer", "=late").exits(1, "sold_out")
	s.awaitReport("a refusal", func(r sale.Report) bool { return len(r.Refused) > 0 })
	if got := jsonLines[sale.RefusedBuyer](run(t, "refused", s.name).exits(0)); len(got) != 1 || got[0].Buyer != "=late" {
		t.Errorf("refused: %+v", got)
	}
	run(t, "refused", s.name, "-o", "csv").exits(0, "buyer,at '=late,20")
}
