package ledger_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"flashsale.dev/operator/internal/ledger"
	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
)

func proxyTo(t tester, server *testbed.RedisServer) *testbed.Proxy {
	t.Helper()
	proxy, err := testbed.StartProxy(server.Addr())
	succeed(t, err)
	t.Cleanup(proxy.Stop)
	return proxy
}

// behindProxy has durability off, so that the next reply is a script's and not that of a look at the server's setup.
func (s *shop) behindProxy() (*shop, *testbed.Proxy) {
	s.t.Helper()
	proxy := proxyTo(s.t, sharedRedis)
	options := s.options
	options.URL, options.Durability = proxy.URL(), ledger.DurabilityNone
	remote := visit(s.t, options)
	remote.plan, remote.intent = s.plan, s.intent
	remote.inspect()
	return remote, proxy
}

func TestCallWhoseReplyIsLostSucceedsOnce(t *testing.T) {
	direct := newShop(t, holding(time.Hour, planOf(1)))
	direct.settle(sale.Release, direct.buy("loads the scripts"))
	s, proxy := direct.behindProxy()
	var order sale.Order
	steps := []func(){
		func() { order = s.buy("ann") },
		func() { s.settle(sale.Confirm, order) },
		func() { s.settle(sale.Refund, order) },
		s.reset,
		s.delete,
	}
	for i, step := range steps {
		proxy.DropReplies(1)
		step()
		same(t, "replies dropped", i+1, proxy.Dropped())
	}
	same(t, "events", []sale.State{sale.Held, sale.Sold, sale.Refunded}, s.histories()[order.ID])
	same(t, "rounds", 2, len(s.rounds()))
	proxy.DropReplies(1)
	succeed(t, s.Purge(t.Context()))
}

func TestExtendWhoseReplyIsLostIsNotRefused(t *testing.T) {
	direct := newShop(t, holding(time.Hour, planOf(1)))
	order := direct.settle(sale.Look, direct.buy("ann"))
	direct.edit(func(p *sale.Plan) { *p = holding(2*time.Hour, *p) })
	s, proxy := direct.behindProxy()
	proxy.DropReplies(1)
	same(t, "the deadline", order.CreatedAt.Add(2*time.Hour), s.settle(sale.Extend, order).ExpiresAt)
}

func TestCrowdGetsExactlyTheStockWhileRepliesAreLost(t *testing.T) {
	s, proxy := newShop(t, planOf(1000)).behindProxy()
	s.sell(1)
	outcomes := map[string]int{}
	for range 5 {
		proxy.DropReplies(2)
		for got, n := range s.crowd(300) {
			outcomes[got] += n
		}
	}
	same(t, "outcomes", map[string]int{"ok": 999, "sold_out gone": 501}, outcomes)
	same(t, "orders", 1000, len(s.export()))
}

func TestPurchaseInDoubtCannotTakeEffectAfterItsAnswer(t *testing.T) {
	t.Parallel()
	direct := newShop(t, planOf(2))
	s, proxy := direct.behindProxy()
	s.sell(1)
	proxy.Hang()
	same(t, "in doubt", true, failsWith[*ledger.Failure](t, errorOf(s.Buy(oneUnit("ann", "cart")))).InDoubt)
	proxy.Heal()
	direct.keeps(1)
	s.place(oneUnit("ann", "cart"))
}

func TestRefusedPurchaseIsNotMadeByItsFirstAttemptArrivingLate(t *testing.T) {
	t.Parallel()
	direct := newShop(t, planOf(1))
	s, proxy := direct.behindProxy()
	first := s.buy("ann")
	proxy.StrandRequest()
	same(t, "the purchase", "sold_out gone", s.try("bob"))
	direct.settle(sale.Refund, first)
	proxy.Heal()
	direct.keeps(1)
}

func TestLapsedFencesAreCleared(t *testing.T) {
	t.Parallel()
	s := newShop(t, planOf(1))
	for want, till := range map[string]time.Time{"1": time.Now().Add(time.Hour), "0": time.Now()} {
		command(t, sharedRedis, "HSET", s.key("book"), "fenced", fmt.Sprintf(`{"ABCDEFGH":%d}`, till.UnixMilli()))
		succeed(t, errorOf(s.another().Terms(t.Context())))
		same(t, "fields of fences", want, command(t, sharedRedis, "HEXISTS", s.key("book"), "fenced"))
	}
}

func TestOverloadIsRefusedAndWhatIsRefusedBuysNothing(t *testing.T) {
	const n = 10_000
	direct := newShop(t, planOf(n))
	s, proxy := direct.behindProxy()
	proxy.Hang()
	errs := make([]error, n)
	var buying sync.WaitGroup
	for i := range n {
		buying.Go(func() {
			if _, errs[i] = s.Buy(oneUnit(fmt.Sprint(i), "cart")); errs[i] != nil {
				proxy.Heal()
			}
		})
	}
	buying.Wait()
	bought := map[string]bool{}
	for _, order := range direct.export() {
		bought[order.Buyer] = true
	}
	for i, err := range errs {
		if err == nil || !failsWith[*ledger.Failure](t, err).InDoubt {
			same(t, fmt.Sprint("an order, after the answer ", outcome(err)), err == nil, bought[fmt.Sprint(i)])
		}
	}
	mentions(t, errors.Join(errs...), "too many requests are waiting")
}

func TestPurchaseThatNeverReachedRedisIsNotInDoubt(t *testing.T) {
	t.Parallel()
	server := testbed.Redis(t)
	s := newShopAt(t, server.URL(), planOf(2))
	order := s.buy("ann")
	server.Kill()
	same(t, "in doubt", false, failsWith[*ledger.Failure](t, errorOf(s.another().Buy(oneUnit("bob", "cart")))).InDoubt)
	succeed(t, server.Restart())
	s.replays(order)
}

func TestFailureToLearnTheTermsPutsNoPurchaseInDoubt(t *testing.T) {
	t.Parallel()
	s, proxy := newShop(t, planOf(1)).behindProxy()
	proxy.Hang()
	same(t, "in doubt", false, failsWith[*ledger.Failure](t, errorOf(s.Terms(t.Context()))).InDoubt)
}

func TestSellingGoesOnThroughScriptFlushes(t *testing.T) {
	server := testbed.Redis(t)
	s := newShopAt(t, server.URL(), planOf(100))
	succeed(t, s.store.LoadScripts(t.Context()))
	for range 2 {
		command(t, server, "SCRIPT", "FLUSH")
		s.sell(50)
	}
	same(t, "the sale", "round 1 sold 0, then sold_out gone", s.drain())
}

func TestFullRedisRefusesPurchasesButSettlesAndLists(t *testing.T) {
	server := testbed.Redis(t)
	s := newShopAt(t, server.URL(), holding(time.Hour, planOf(5)))
	order := s.buy("ann")
	command(t, server, "CONFIG", "SET", "maxmemory", "1")
	same(t, "in doubt", false, failsWith[*ledger.Failure](t, errorOf(s.Buy(oneUnit("bob", "cart")))).InDoubt)
	order = s.settle(sale.Confirm, order)
	same(t, "orders", []sale.Order{order}, s.export())
	command(t, server, "CONFIG", "SET", "maxmemory", "0")
	same(t, "the sale", "round 1 sold 4, then sold_out held", s.drain())
}

func TestUnsafeRedisIsRefusedWithTheMend(t *testing.T) {
	for mend, args := range map[string][]string{
		"appendonly yes":              {"--appendonly", "no"},
		"maxmemory-policy noeviction": {"--maxmemory", "1gb", "--maxmemory-policy", "allkeys-lru"},
	} {
		server := testbed.Redis(t, args...)
		s := visit(t, optionsAt(server.URL()))
		s.plan, s.intent.Rechecked = planOf(1), &ledger.Standing{}
		mentions(t, failsWith[*ledger.UnsafeError](t, s.reconcile()), mend)
		same(t, "keys", nil, s.keys(server))
	}
}
