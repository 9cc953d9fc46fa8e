package ledger_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"flashsale.dev/operator/internal/ledger"
	"flashsale.dev/operator/internal/sale"
)

func (s *shop) restore(orders []sale.Order) sale.Restored {
	s.t.Helper()
	result, err := s.Restore(s.t.Context(), orders)
	succeed(s.t, err)
	return result
}

// freezeEmpty loses the ledger and has the controller notice.
func (s *shop) freezeEmpty() {
	s.t.Helper()
	s.record()
	s.lose()
	succeed(s.t, s.reconcile())
}

func TestRestoringSixtyOfAHundredLeavesForty(t *testing.T) {
	for name, recoverWith := range map[string]func(*shop, []sale.Order){
		"after the controller has noticed": func(s *shop, orders []sale.Order) {
			succeed(s.t, s.reconcile())
			same(s.t, "restored", sale.Restored{Restored: 60}, s.restore(orders))
			same(s.t, "restored again", sale.Restored{Unchanged: 60}, s.restore(orders))
			s.isFrozen()
			succeed(s.t, s.Thaw(s.t.Context()))
		},
		"with the controller down": func(s *shop, orders []sale.Order) {
			s.restore(orders)
			succeed(s.t, s.Thaw(s.t.Context()))
			succeed(s.t, s.another().reconcile())
		},
	} {
		t.Run(name, func(t *testing.T) {
			plan := planOf(100)
			plan.MaxPerBuyer = 1
			s := newShop(t, plan)
			s.sell(60)
			orders := s.export()
			same(t, "restoring a sound sale", "not_frozen", outcome(errorOf(s.Restore(t.Context(), orders))))
			s.lose()
			recoverWith(s, orders)
			same(t, "orders", orders, s.export())
			s.replays(orders[0])
			same(t, "a winner with a new key", "limit_reached", s.try(orders[0].Buyer))
			same(t, "the sale", "round 1 sold 40, then sold_out gone", s.drain())
		})
	}
}

// fillWithEveryState makes orders in every state in each of two rounds, most of them by one buyer.
func (s *shop) fillWithEveryState() {
	s.t.Helper()
	for round := range 2 {
		if round > 0 {
			s.reset()
		}
		s.edit(func(p *sale.Plan) { *p = holding(time.Millisecond, *p) })
		sleepUntil(s.buy("ann").ExpiresAt)
		s.edit(func(p *sale.Plan) { *p = holding(century, *p) })
		s.buy("ann")
		s.settle(sale.Release, s.buy("ann"))
		s.settle(sale.Refund, s.settle(sale.Confirm, s.buy("ann")))
		s.settle(sale.Confirm, s.place(&sale.Purchase{
			Buyer: strings.Repeat("买", round+1), Key: "cart", Metadata: map[string]string{"note": "é"},
			Items: []sale.Item{{Good: "靴", Quantity: 2}, {Good: "a", Quantity: 1}},
		}))
	}
}

const century = 100 * 365 * 24 * time.Hour

func twoGoodsInANamedWindow() sale.Plan {
	return sale.Plan{
		Goods:   []sale.Good{{ID: "a", Stock: 10, MaxPerBuyer: 2}, {ID: "靴", Stock: 5}},
		Windows: []sale.Window{{Interval: always, Name: "early", Caps: sale.Caps{MaxUnits: 7}}},
	}
}

func TestRestoreBringsBackEveryStateRoundAndCount(t *testing.T) {
	for _, from := range []string{"orders", "events", "events backwards"} {
		t.Run(from, func(t *testing.T) {
			s := newShop(t, twoGoodsInANamedWindow())
			s.fillWithEveryState()
			orders, rounds := s.export(), s.rounds()
			events, _ := s.feed("", 100)
			given := orders
			if from != "orders" {
				given = make([]sale.Order, len(events))
				for i := range events {
					given[map[string]int{"events": i, "events backwards": len(events) - 1 - i}[from]] = events[i].Order
				}
			}
			s.freezeEmpty()
			s.restore(given)
			succeed(t, s.Thaw(t.Context()))
			same(t, "orders", orders, s.export(), inAnyOrder)
			same(t, "rounds", rounds, s.rounds())
			ids := map[string]bool{}
			for _, event := range events {
				ids[event.ID] = true
			}
			again, _ := s.feed("", 100)
			same(t, "the feed has events", true, len(again) > 0)
			for _, event := range again {
				same(t, "a consumer has seen "+event.ID, true, ids[event.ID])
			}
			same(t, "the repeat buyer", []string{"ok", "limit_reached"}, []string{s.try("ann"), s.try("ann")})
			same(t, "the sale", "round 2 sold 2, then sold_out window", s.drain())
		})
	}
}

func TestRestoreMovesSurvivingOrdersForwardOnly(t *testing.T) {
	s := newShop(t, holding(time.Hour, planOf(5)))
	paid, refunded := s.buy("ann"), s.settle(sale.Confirm, s.buy("bob"))
	stale := s.export()
	s.settle(sale.Refund, refunded)
	before := s.snapshot()
	paid = s.settle(sale.Confirm, paid)
	before.load(t)
	same(t, "restored", sale.Restored{Restored: 1, Unchanged: 2}, s.restore(append([]sale.Order{paid}, stale...)))
	succeed(t, s.Thaw(t.Context()))
	same(t, "counts", sale.Counts{Stock: 5, Sold: 1, Remaining: 4}, s.inspect().Counts)
}

func TestRestoreNamesAnOrderWhoseKeyHasBoughtAgain(t *testing.T) {
	s := newShop(t, planOf(5))
	before := s.snapshot()
	lost := s.buy("ann")
	before.load(t)
	second := s.another().place(oneUnit(lost.Buyer, lost.Key))
	same(t, "restored", sale.Restored{Conflicts: []string{lost.ID}}, s.restore([]sale.Order{lost}))
	same(t, "orders", []sale.Order{second}, s.export())
}

func TestRestoreStoresNothingOfAnExportWithABadOrder(t *testing.T) {
	s := newShop(t, planOf(5))
	good, other := s.buy("ann"), s.buy("bob")
	s.freezeEmpty()
	for field, spoil := range map[string]func(*sale.Order){
		"id":        func(o *sale.Order) { o.Buyer = "mallory" },
		"state":     func(o *sale.Order) { o.State = "paid" },
		"round":     func(o *sale.Order) { o.Round = 0 },
		"items":     func(o *sale.Order) { o.Items = nil },
		"createdAt": func(o *sale.Order) { o.CreatedAt = time.Time{} },
		"expiresAt": func(o *sale.Order) { o.State = sale.Held },
	} {
		bad := other
		spoil(&bad)
		mentions(t, errorOf(s.Restore(t.Context(), []sale.Order{good, bad})), "invalid_request: orders[1]."+field)
	}
	same(t, "orders", nil, s.export())
}

func mentions(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func TestRestoredHoldLapsesOnceTheSaleThaws(t *testing.T) {
	s := newShop(t, holding(20*time.Millisecond, planOf(1)))
	order := s.buy("ann")
	s.freezeEmpty()
	sleepUntil(order.ExpiresAt)
	s.restore([]sale.Order{order})
	succeed(t, s.Thaw(t.Context()))
	same(t, "the next buyer", "ok", s.try("bob"))
	same(t, "events", []sale.State{sale.Held, sale.Expired}, s.histories()[order.ID])
}

func TestRestoreDoesNotCountAgainWhatRetentionDropped(t *testing.T) {
	t.Parallel()
	s := newShop(t, retaining(0, planOf(5))).watch()
	s.sell(3)
	orders := s.export()
	s.reset()
	s.awaitOrders(0)
	command(t, sharedRedis, "DEL", s.key("holds"))
	s.restore(orders)
	same(t, "the first round", sale.Counts{Stock: 5, Sold: 3, Remaining: 2}, s.rounds()[0].Counts)
}

func TestConsumerThatPollsThroughARecoveryMissesNoOrder(t *testing.T) {
	s, ctx := newShop(t, holding(time.Hour, planOf(10))), t.Context()
	s.settle(sale.Confirm, s.buy("ann"))
	seen := map[string]bool{}
	var cursor string
	poll := func() error {
		page, err := s.Events(ctx, ledger.FeedQuery{Consumer: "db", Cursor: cursor, Limit: 100})
		if cursor = page.Cursor; outcome(err) == "cursor_expired" {
			return nil
		}
		for _, event := range page.Events {
			seen[event.Order.Buyer] = true
		}
		if err != nil {
			return err
		}
		return s.Acknowledge(ctx, "db", cursor)
	}
	succeed(t, poll())
	s.buy("bob")
	s.buy("cy")
	orders := s.export()
	s.freezeEmpty()
	s.restore(orders)
	succeed(t, poll())
	succeed(t, s.Thaw(ctx))
	succeed(t, errors.Join(poll(), poll()))
	same(t, "buyers seen", map[string]bool{"ann": true, "bob": true, "cy": true}, seen)
}
