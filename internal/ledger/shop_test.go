package ledger_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"flashsale.dev/operator/internal/ledger"
	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
)

// sharedRedis serves the tests that do the server no harm, each under a prefix of its own.
var sharedRedis *testbed.RedisServer

func TestMain(m *testing.M) {
	// The parallel tests mostly sleep, so more of them fit than there are cores.
	err := flag.Set("test.parallel", "8")
	if err == nil {
		sharedRedis, err = testbed.StartRedis()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer sharedRedis.Stop()
	m.Run()
}

// tester is what testing.T and rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

var (
	sneakers = sale.Name{Namespace: "shop", Name: "sneakers"}
	always   = sale.Interval{Start: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}
	prefixes atomic.Int64
)

// shop is one process's view of one sale. It plays the controller too, keeping a spec and a status.
type shop struct {
	*ledger.Book
	t       tester
	store   *ledger.Store
	options ledger.Options
	plan    sale.Plan
	intent  ledger.Intent
}

// planOf is an open sale of the good "a" with no limit on a buyer.
func planOf(stock int64) sale.Plan {
	return sale.Plan{Goods: []sale.Good{{ID: "a", Stock: stock}}, Windows: []sale.Window{{Interval: always}}}
}

func holding(hold time.Duration, p sale.Plan) sale.Plan {
	p.Hold, p.MaxHold = hold, hold
	return p
}

func newShop(t tester, plan sale.Plan) *shop {
	t.Helper()
	return newShopAt(t, sharedRedis.URL(), plan)
}

func newShopAt(t tester, url string, plan sale.Plan) *shop {
	t.Helper()
	s := visit(t, optionsAt(url))
	s.plan = plan
	s.create("uid-1", ledger.Claim{})
	return s
}

func optionsAt(url string) ledger.Options {
	return ledger.Options{URL: url, Prefix: fmt.Sprint("test", prefixes.Add(1)), Durability: ledger.DurabilityAuto}
}

// visit starts a process that has seen nothing.
func visit(t tester, options ledger.Options) *shop {
	t.Helper()
	store, err := ledger.Open(options)
	succeed(t, err)
	t.Cleanup(func() { store.Close() })
	return &shop{Book: store.Book(sneakers), t: t, store: store, options: options}
}

// another is a new process with the same spec and status.
func (s *shop) another() *shop {
	other := visit(s.t, s.options)
	other.plan, other.intent = s.plan, s.intent
	return other
}

func (s *shop) watch() *shop {
	var watching sync.WaitGroup
	watching.Go(func() { s.store.Watch(s.t.Context()) })
	s.t.Cleanup(watching.Wait)
	return s
}

// create seeds or adopts the ledger for a new resource, records its witness, and opens it.
func (s *shop) create(uid string, replaces ledger.Claim) {
	s.t.Helper()
	s.intent = ledger.Intent{Claim: ledger.Claim{Owner: "cluster", UID: uid}, Generation: 1, Paused: s.intent.Paused}
	s.intent.Rechecked = &ledger.Standing{Claim: replaces}
	succeed(s.t, s.reconcile())
	s.intent.Rechecked = nil
	s.record()
	succeed(s.t, s.reconcile())
}

func (s *shop) adopt() {
	s.t.Helper()
	s.create(s.intent.UID+"+", ledger.Claim{Owner: s.intent.Owner})
}

func (s *shop) delete() {
	s.t.Helper()
	succeed(s.t, s.Close(s.t.Context(), s.intent.Claim))
}

// reconcile applies the spec, and vouches for it unless the ledger is another resource's.
func (s *shop) reconcile() error {
	intent := s.intent
	intent.Plan = new(s.plan)
	err := s.Apply(s.t.Context(), intent)
	if recheck, ok := errors.AsType[*ledger.RecheckError](err); ok && (recheck.Claim == ledger.Claim{} || recheck.Claim == intent.Claim) {
		intent.Rechecked = &recheck.Standing
		return s.Apply(s.t.Context(), intent)
	}
	return err
}

func (s *shop) edit(change func(*sale.Plan)) {
	s.t.Helper()
	change(&s.plan)
	s.intent.Generation++
	succeed(s.t, s.reconcile())
}

func (s *shop) reset() {
	s.t.Helper()
	s.edit(func(p *sale.Plan) { p.ResetCounter++ })
}

func (s *shop) inspect() *ledger.Inspection {
	s.t.Helper()
	in, err := s.Inspect(s.t.Context(), s.intent.Recorded)
	succeed(s.t, err)
	return in
}

// record writes the status.
func (s *shop) record() { s.intent.Recorded = s.inspect().Witness }

// orders lists every page.
func (s *shop) orders(filter ledger.OrderFilter, limit int) (all []sale.Order) {
	s.t.Helper()
	for cursor := ""; ; {
		page, err := s.Orders(s.t.Context(), filter, cursor, limit)
		succeed(s.t, err)
		if len(page.Orders) > limit {
			s.t.Fatalf("a page has %d orders, above the limit of %d", len(page.Orders), limit)
		}
		if all, cursor = append(all, page.Orders...), page.Cursor; cursor == "" {
			return all
		}
	}
}

func (s *shop) export() []sale.Order {
	s.t.Helper()
	return s.orders(ledger.OrderFilter{}, 1000)
}

// feed reads from a cursor to the end.
func (s *shop) feed(cursor string, limit int) (all []sale.Event, end string) {
	s.t.Helper()
	for {
		page, err := s.Events(s.t.Context(), ledger.FeedQuery{Cursor: cursor, Limit: limit})
		succeed(s.t, err)
		if all, cursor = append(all, page.Events...), page.Cursor; len(page.Events) == 0 {
			return all, cursor
		}
	}
}

func (s *shop) rounds() (all []sale.Round) {
	s.t.Helper()
	for cursor := ""; ; {
		page, err := s.Rounds(s.t.Context(), cursor, 2)
		succeed(s.t, err)
		if all, cursor = append(all, page.Rounds...), page.Cursor; cursor == "" {
			return all
		}
	}
}

// sleepUntil returns once Redis's clock, which is this machine's, has passed an instant.
func sleepUntil(instant time.Time) { time.Sleep(time.Until(instant) + time.Millisecond) }

func succeed(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

func same[T any](t tester, what string, want, got T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, append(options, cmpopts.EquateEmpty())...); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
