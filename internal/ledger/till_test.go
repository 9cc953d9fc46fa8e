package ledger_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"

	"flashsale.dev/operator/internal/ledger"
	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
)

// outcome puts an error as the tests expect it: "ok", or a refusal's code with its reason or state.
func outcome(err error) string {
	if refusal, ok := errors.AsType[*sale.Refusal](err); ok {
		return strings.TrimSpace(fmt.Sprintf("%s %s%s", refusal.Code, refusal.Reason, refusal.State))
	}
	if err != nil {
		return err.Error()
	}
	return "ok"
}

func errorOf[T any](_ T, err error) error { return err }

// oneUnit asks for one of the good "a".
func oneUnit(buyer, key string) *sale.Purchase {
	return &sale.Purchase{Buyer: buyer, Key: key, Items: []sale.Item{{Good: "a", Quantity: 1}}}
}

// try is a buyer's attempt at one unit, with a new key.
func (s *shop) try(buyer string) string { return outcome(errorOf(s.Buy(oneUnit(buyer, rand.Text())))) }

func (s *shop) place(p *sale.Purchase) sale.Order {
	s.t.Helper()
	placed, err := s.Buy(p)
	succeed(s.t, err)
	same(s.t, "replayed", false, placed.Replayed)
	return placed.Order
}

func (s *shop) buy(buyer string) sale.Order {
	s.t.Helper()
	return s.place(oneUnit(buyer, rand.Text()))
}

func (s *shop) replays(o sale.Order) {
	s.t.Helper()
	placed, err := s.Buy(&sale.Purchase{Buyer: o.Buyer, Key: o.Key, Items: o.Items})
	succeed(s.t, err)
	same(s.t, "replayed", true, placed.Replayed)
	same(s.t, "the replayed order", o, placed.Order)
}

func (s *shop) settle(action sale.Action, o sale.Order) sale.Order {
	s.t.Helper()
	settled, err := s.Settle(action, o.ID, "")
	succeed(s.t, err)
	return settled
}

func (s *shop) trySettling(action sale.Action, o sale.Order) string {
	return outcome(errorOf(s.Settle(action, o.ID, "")))
}

// together runs n jobs, up to 500 at once.
func together(n int, job func(i int)) {
	var running sync.WaitGroup
	for first := range min(n, 500) {
		running.Go(func() {
			for i := first; i < n; i += 500 {
				job(i)
			}
		})
	}
	running.Wait()
}

// crowd sends n new buyers at once and counts their outcomes.
func (s *shop) crowd(n int) map[string]int {
	outcomes := make([]string, n)
	together(n, func(i int) { outcomes[i] = s.try(rand.Text()) })
	counts := map[string]int{}
	for _, o := range outcomes {
		counts[o]++
	}
	return counts
}

func (s *shop) sell(n int) {
	s.t.Helper()
	same(s.t, "outcomes", map[string]int{"ok": n}, s.crowd(n))
}

// drain sells to new buyers until one is refused, and tells how that went.
func (s *shop) drain() string {
	for sold := 0; ; sold++ {
		if got := s.try(rand.Text()); got != "ok" {
			return fmt.Sprintf("round %d sold %d, then %s", s.inspect().Number, sold, got)
		}
	}
}

func (s *shop) awaitOrders(want int) {
	s.t.Helper()
	succeed(s.t, testbed.Poll(testbed.Patience, func() error {
		page, err := s.Orders(s.t.Context(), ledger.OrderFilter{}, "", want+1)
		if err == nil && (len(page.Orders) != want || page.Cursor != "") {
			return fmt.Errorf("the ledger does not list just %d orders", want)
		}
		return err
	}))
}

func (s *shop) read(q ledger.FeedQuery) sale.EventPage {
	s.t.Helper()
	page, err := s.Events(s.t.Context(), q)
	succeed(s.t, err)
	return page
}

// histories has the types of each order's events, by its id.
func (s *shop) histories() map[string][]sale.State {
	s.t.Helper()
	events, _ := s.feed("", 1000)
	all := map[string][]sale.State{}
	for _, event := range events {
		all[event.Order.ID] = append(all[event.Order.ID], event.Type)
	}
	return all
}
