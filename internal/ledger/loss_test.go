package ledger_test

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"flashsale.dev/operator/internal/ledger"
	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
)

var inAnyOrder = cmpopts.SortSlices(func(a, b sale.Order) bool { return a.ID < b.ID })

// isFrozen checks the sale from a process that has seen nothing, so the freeze must be in the ledger.
func (s *shop) isFrozen() {
	s.t.Helper()
	stranger := visit(s.t, s.options)
	same(s.t, "a purchase", "frozen", stranger.try("ann"))
	same(s.t, "the phase", sale.Frozen, stranger.inspect().Phase)
}

func TestFlushFreezesTheSaleWhoeverLooksFirst(t *testing.T) {
	server := testbed.Redis(t)
	for name, look := range map[string]func(*shop){
		"an endpoint":            func(s *shop) { same(s.t, "a purchase", "frozen", s.try("ann")) },
		"a restarted controller": func(s *shop) { succeed(s.t, s.another().reconcile()) },
		"an idle process": func(s *shop) {
			s.watch()
			stranger := visit(s.t, s.options)
			succeed(s.t, testbed.Poll(testbed.Patience, func() error { return errorOf(stranger.Inspect(s.t.Context(), ledger.Witness{})) }))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShopAt(t, server.URL(), planOf(5))
			s.sell(2)
			command(t, server, "FLUSHALL")
			look(s)
			s.isFrozen()
			s.edit(restock(50))
			s.isFrozen()
		})
	}
}

func TestLosingAnyOneKeyFreezesTheSaleAndRestoreMendsIt(t *testing.T) {
	probe := newShop(t, planOf(1))
	keys := probe.keys(sharedRedis)
	same(t, "keys", 4, len(keys))
	for _, key := range keys {
		suffix := strings.TrimPrefix(key, probe.key(""))
		t.Run(suffix, func(t *testing.T) {
			s := newShop(t, holding(time.Hour, planOf(1000)))
			s.sell(900)
			s.settle(sale.Confirm, s.buy("ann"))
			s.settle(sale.Release, s.buy("ann"))
			orders := s.export()
			command(t, sharedRedis, "DEL", s.key(suffix))
			s.isFrozen()
			succeed(t, s.reconcile())
			s.restore(orders)
			succeed(t, s.Thaw(t.Context()))
			same(t, "orders", orders, s.export(), inAnyOrder)
			same(t, "counts", sale.Counts{Stock: 1000, Held: 900, Sold: 1, Remaining: 99}, s.inspect().Counts)
		})
	}
}

func TestHoldsStillLapseAfterTheirIndexWasLost(t *testing.T) {
	s := newShop(t, holding(100*time.Millisecond, planOf(1)))
	order := s.buy("ann")
	command(t, sharedRedis, "DEL", s.key("holds"))
	succeed(t, s.Thaw(t.Context()))
	sleepUntil(order.ExpiresAt)
	same(t, "the order", sale.Expired, s.settle(sale.Look, order).State)
}

func TestRestartFromAnOldSnapshotFreezesTheSale(t *testing.T) {
	t.Parallel()
	server := testbed.Redis(t, "--appendonly", "no")
	options := optionsAt(server.URL())
	options.Durability = ledger.DurabilityNone
	s := visit(t, options)
	s.plan = planOf(5)
	s.create("uid-1", ledger.Claim{})
	kept := s.buy("ann")
	command(t, server, "SAVE")
	succeed(t, server.Restart())
	same(t, "after a restart that lost nothing", "ok", s.try("bob"))
	succeed(t, server.Restart())
	same(t, "after one that lost an order", "frozen", s.try("cy"))
	same(t, "the export", []sale.Order{kept}, s.export())
}

func TestAnotherWriterCannotMaskARollback(t *testing.T) {
	for _, witness := range []string{"the writer", "a reader", "the status"} {
		t.Run(witness, func(t *testing.T) {
			s := newShop(t, planOf(100))
			writer, reader, masker := s.another(), s.another(), s.another()
			writer.buy("ann")
			before := s.snapshot()
			writer.buy("bob")
			reader.inspect()
			s.record()
			before.load(t)
			for range 10 {
				masker.buy("cy")
			}
			map[string]*shop{"the writer": writer, "a reader": reader, "the status": s.another()}[witness].inspect()
			s.isFrozen()
		})
	}
}

func TestAWriterThatNeverHeardItsReplyCannotMaskARollback(t *testing.T) {
	for _, witness := range []string{"an earlier writer", "a reader", "the status"} {
		t.Run(witness, func(t *testing.T) {
			s := newShop(t, planOf(100))
			writer, reader := s.another(), s.another()
			writer.sell(1)
			masker, proxy := s.behindProxy()
			before := s.snapshot()
			writer.buy("ann")
			proxy.DelayReplies(time.Second)
			var buying sync.WaitGroup
			buying.Go(func() { masker.try("bob") })
			writer.awaitOrders(3)
			reader.inspect()
			s.record()
			before.load(t)
			proxy.Cut()
			proxy.Heal()
			buying.Wait()
			for range 10 {
				masker.buy("cy")
			}
			map[string]*shop{"an earlier writer": writer, "a reader": reader, "the status": s.another()}[witness].inspect()
			s.isFrozen()
		})
	}
}

// restartTimes has n short-lived processes take an order each.
func (s *shop) restartTimes(n int) {
	s.t.Helper()
	for range n {
		passing := s.another()
		passing.buy("ann")
		succeed(s.t, passing.store.Close())
	}
}

func TestManyRestartsAreNotTakenForLoss(t *testing.T) {
	s := newShop(t, planOf(1000))
	s.restartTimes(300)
	same(t, "a process that slept through them", "ok", s.try("ann"))
	same(t, "the phase", sale.Open, s.inspect().Phase)
}

func TestForgettingAWriterCannotMaskARollback(t *testing.T) {
	veteran := newShop(t, planOf(1000))
	veteran.restartTimes(255)
	before := veteran.snapshot()
	newcomer := veteran.another()
	newcomer.buy("bob")
	before.load(t)
	veteran.buy("cy")
	veteran.restartTimes(1)
	same(t, "a purchase where bob's was acknowledged", "frozen", newcomer.try("di"))
}

func TestOnlyAResetAfterTheFreezeThaws(t *testing.T) {
	for name, damage := range map[string]func(*shop, snapshot){
		"everything lost": func(s *shop, _ snapshot) { s.lose() },
		"rolled back":     func(s *shop, old snapshot) { old.load(s.t) },
		"the book lost, and a new process looks first": func(s *shop, _ snapshot) {
			command(s.t, sharedRedis, "DEL", s.key("book"))
			s.isFrozen()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, planOf(3))
			old := s.snapshot()
			s.reset()
			s.reset()
			s.sell(3)
			s.record()
			damage(s, old)
			succeed(t, s.reconcile())
			s.edit(restock(3))
			s.isFrozen()
			s.reset()
			same(t, "after the reset", "round 4 sold 3, then sold_out gone", s.drain())
		})
	}
}

func TestOldLeadersSpecDoesNotMakeAnEarlierResetThaw(t *testing.T) {
	s := newShop(t, planOf(3))
	old, before := s.another(), s.snapshot()
	old.intent.Plan = &old.plan
	s.reset()
	s.sell(3)
	s.record()
	before.load(t)
	s.inspect()
	same(t, "the claim to recheck", s.intent.Claim, failsWith[*ledger.RecheckError](t, old.Apply(t.Context(), old.intent)).Claim)
	succeed(t, s.reconcile())
	s.isFrozen()
}

func TestRecheckCountsForOneFreezeOnly(t *testing.T) {
	s := newShop(t, planOf(3))
	old, before := s.another(), s.snapshot()
	s.sell(1)
	before.load(t)
	s.inspect()
	old.intent.Plan = &old.plan
	old.intent.Rechecked = &failsWith[*ledger.RecheckError](t, old.Apply(t.Context(), old.intent)).Standing
	succeed(t, s.reconcile())
	s.reset()
	s.sell(3)
	sleepUntil(time.Now())
	before.load(t)
	s.inspect()
	second := failsWith[*ledger.RecheckError](t, old.Apply(t.Context(), old.intent))
	same(t, "a later freeze", true, second.Freeze > old.intent.Rechecked.Freeze)
}

func TestRollbackToAnEarlierFreezeIsNotThawedByTheResetThatEndedIt(t *testing.T) {
	s := newShop(t, planOf(3))
	s.freezeEmpty()
	frozen := s.snapshot()
	s.reset()
	s.sell(3)
	s.record()
	frozen.load(t)
	succeed(t, s.reconcile())
	s.isFrozen()
}

func TestAcceptingALossCarriesOnWithWhatIsLeft(t *testing.T) {
	s, ctx := newShop(t, planOf(5)), t.Context()
	same(t, "thawing a sound sale", "not_frozen", outcome(s.Thaw(ctx)))
	sleeper := s.another()
	kept := s.buy("ann")
	before := s.snapshot()
	lost := sleeper.buy("bob")
	_, cursor := s.feed("", 10)
	s.record()
	before.load(t)
	same(t, "a refund while frozen", "frozen", s.trySettling(sale.Refund, kept))
	succeed(t, s.Thaw(ctx))
	succeed(t, s.reconcile())

	sleeper.replays(kept)
	if again := s.place(oneUnit(lost.Buyer, lost.Key)); again.ID == lost.ID {
		t.Errorf("the id %s was used again", lost.ID)
	}
	same(t, "the lost order", "unknown_order", s.trySettling(sale.Look, lost))
	same(t, "a cursor from before", "cursor_expired", outcome(errorOf(s.Events(ctx, ledger.FeedQuery{Cursor: cursor, Limit: 1}))))
	same(t, "the sale", "round 1 sold 3, then sold_out gone", s.drain())
	before.load(t)
	same(t, "after a second rollback", "frozen", s.try("cy"))
}

func TestOnChangeTellsOfALoss(t *testing.T) {
	t.Parallel()
	s := newShop(t, planOf(1))
	var told atomic.Int64
	s.store.OnChange(func(sale.Name) {
		if in, err := s.Inspect(t.Context(), ledger.Witness{}); err == nil && in.Phase == sale.Frozen {
			told.Add(1)
		}
	})
	s.watch().keeps(0)
	s.lose()
	testbed.Eventually(t, func() error {
		if told.Load() == 0 {
			return errors.New("nobody was told")
		}
		return nil
	})
}
