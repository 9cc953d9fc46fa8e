package ledger_test

import (
	"crypto/rand"
	"fmt"
	"net"
	"sync/atomic"
	"testing"

	"flashsale.dev/operator/internal/ledger"
	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
)

// siblings opens n sales with the same plan in the same process, so that their calls share pipelines.
func (s *shop) siblings(n int) []*shop {
	shops := make([]*shop, n)
	for i := range shops {
		shops[i] = &shop{Book: s.store.Book(sale.Name{Namespace: "shop", Name: fmt.Sprint("sibling-", i)}), t: s.t, plan: s.plan}
		shops[i].create("uid-1", ledger.Claim{})
	}
	return shops
}

func TestBusySalesEachGetTheirOwnAnswersThroughLostRepliesAndScripts(t *testing.T) {
	server := testbed.Redis(t)
	proxy := proxyTo(t, server)
	shops := newShopAt(t, proxy.URL(), planOf(1)).siblings(40)
	for i, s := range shops {
		s.edit(func(p *sale.Plan) { *p = planOf(int64(i + 1)) })
	}
	sold := make([]atomic.Int64, len(shops))
	for turn := range 6 {
		if turn%2 == 0 {
			command(t, server, "SCRIPT", "FLUSH")
		} else {
			proxy.DropReplies(2)
		}
		together(10*len(shops), func(i int) {
			if i %= len(shops); shops[i].try(rand.Text()) == "ok" {
				sold[i].Add(1)
			}
		})
	}
	same(t, "replies dropped", 6, proxy.Dropped())
	for i, s := range shops {
		same(t, "purchases acknowledged", int64(i+1), sold[i].Load())
		same(t, "orders", i+1, len(s.export()))
	}
}

func TestNoSaleIsAcknowledgedWhileTheReplicaThatTheyShareIsSilent(t *testing.T) {
	t.Parallel()
	primary := testbed.Redis(t, "--appendonly", "no")
	link := proxyTo(t, primary)
	host, port, _ := net.SplitHostPort(link.Addr())
	testbed.Redis(t, "--replicaof", host, port)
	first := visit(t, optionsAt(primary.URL()))
	first.plan, first.intent.Rechecked = planOf(10), &ledger.Standing{}
	succeed(t, testbed.Poll(testbed.Patience, first.reconcile))
	shops := first.siblings(8)

	link.Hang()
	errs := make([]error, len(shops))
	together(len(shops), func(i int) { _, errs[i] = shops[i].Buy(oneUnit("ann", "cart")) })
	link.Heal()
	for i, s := range shops {
		same(t, "in doubt", true, failsWith[*ledger.Failure](t, errs[i]).InDoubt)
		succeed(t, errorOf(s.Buy(oneUnit("ann", "cart"))))
		same(t, "orders", 1, len(s.export()))
	}
}
