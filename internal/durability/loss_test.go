package durability

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"flashsale.dev/operator/internal/client"
	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed/kube"
)

const counts = "{.status.phase} round {.status.round} sold {.status.sold} remaining {.status.remaining}"

func (s *shop) awaitFreeze() {
	s.t.Helper()
	s.awaitReason("LedgerLost", "restore", "accept-loss", "resetCounter")
	s.await("{.status.phase}", "Frozen")
	s.wantRefusal(1000, sale.CodeFrozen)
}

func TestRestoringSixtyOrdersAfterAFlushLeavesForty(t *testing.T) {
	exports := map[string]func(*shop) []sale.Order{
		"orders": (*shop).orders,
		"events": func(s *shop) (orders []sale.Order) {
			for event, err := range s.Events(s.t.Context()) {
				must(s.t, err)
				orders = append(orders, event.Order)
			}
			return orders
		},
	}
	for name, export := range exports {
		t.Run("from "+name, func(t *testing.T) {
			redis := startStandalone(t)
			s := openShop(t, startOperator(t, redis.URL()))
			receipts, exported := s.sell(1, 60), export(s)
			must(t, redis.Run("FLUSHALL"))
			s.awaitFreeze()

			restored, err := s.Restore(t.Context(), exported)
			if err != nil || restored.Restored != 60 {
				t.Fatalf("the restore gave %+v, %v", restored, err)
			}
			s.wantRefusal(1000, sale.CodeFrozen)
			must(t, s.FinishRestore(t.Context()))
			s.await(counts, "Open round 1 sold 60 remaining 40")

			for i, replay := range s.sell(1, 60) {
				if diff := cmp.Diff(receipts[i].Order, replay.Order); diff != "" || !replay.Replayed() {
					t.Fatalf("an old key got %d, with an order that differs by %s", replay.Status, diff)
				}
			}
			s.sell(61, 100)
			s.wantRefusal(101, sale.CodeSoldOut)
		})
	}
}

func TestAcceptingALossCarriesOnWithWhatIsLeft(t *testing.T) {
	redis := startStandalone(t)
	s := openShop(t, startOperator(t, redis.URL()))
	s.sell(1, 5)
	page, err := s.EventPage(t.Context(), client.EventQuery{})
	must(t, err, redis.Run("DEL", s.key("log")))
	s.awaitFreeze()
	if orders := s.orders(); len(orders) != 5 {
		t.Errorf("the frozen sale exports %v", orders)
	}
	must(t, s.AcceptLoss(t.Context()))
	s.await(counts, "Open round 1 sold 5 remaining 95")
	s.sell(6, 6)
	if _, err := s.EventPage(t.Context(), client.EventQuery{Cursor: page.Cursor}); client.Code(err) != sale.CodeCursorExpired {
		t.Errorf("a cursor from before the loss got %v", err)
	}
}

func TestOnlyAResetCounterRaisedAfterTheFreezeThaws(t *testing.T) {
	redis := startStandalone(t)
	operator := startOperator(t, redis.URL())
	s := openShop(t, operator, "resetCounter: 1")
	s.sell(1, 5)

	// With no process left to remember the ledger, the status is the only evidence.
	operator.Kill()
	s.patch("{resetCounter: 2}")
	must(t, redis.Run("FLUSHALL"), operator.Restart())
	s.awaitFreeze()
	s.patch("{goods: [{id: ticket, stock: 200}]}")
	s.awaitFreeze()
	must(t, operator.Restart())
	s.awaitReason("LedgerLost", "resetCounter to 3")
	s.wantRefusal(1000, sale.CodeFrozen)

	s.patch("{resetCounter: 3}")
	s.await(counts, "Open round 2 sold 0 remaining 200")
	s.sell(1, 1)
}

func TestRecreatingTheResourceDoesNotThaw(t *testing.T) {
	redis := startStandalone(t)
	s := openShop(t, startOperator(t, redis.URL()))
	s.sell(1, 5)
	must(t, redis.Run("FLUSHALL"))
	s.awaitFreeze()
	s.kubectl("delete", "flashsale", s.name.Name)
	s.create(alwaysOpen)
	s.awaitFreeze()
}

// Cron takes up to a minute, so this has a cluster of its own in which to wait while other tests run.
func TestANewOccurrenceDoesNotThaw(t *testing.T) {
	redis, own := startStandalone(t), startCluster(t)
	s := shopIn(t, own, startOperator(t, redis.URL(), "--kubeconfig="+own.Kubeconfig))
	s.create("timeZone: UTC", `schedule: {cron: "* * * * *", duration: 1m}`)
	s.awaitReason("Enforced")
	s.sell(1, 5)
	must(t, redis.Run("FLUSHALL"))
	s.awaitFreeze()
	round, next := s.get("{.status.round}"), time.Now().Truncate(time.Minute).Add(time.Minute)

	t.Parallel()
	time.Sleep(time.Until(next.Add(2 * time.Second)))
	s.awaitFreeze()
	s.await("{.status.round}", round)
}

func TestAnotherClusterIsRefusedThePrefixUntilItTakesItOver(t *testing.T) {
	redis, second := startStandalone(t), startCluster(t)
	old := openShop(t, startOperator(t, redis.URL()))
	old.sell(1, 5)
	oldID := old.kubectl("get", "namespace", "kube-system", "--output=jsonpath={.metadata.uid}")

	moved := *old
	moved.cluster = second
	moved.create(alwaysOpen, "paused: true")
	for _, args := range [][]string{nil, {"--take-over-from=someone-else"}} {
		operator := startOperator(t, redis.URL(), append(args, "--kubeconfig="+second.Kubeconfig)...)
		moved.patch(fmt.Sprintf("{keepRefused: %d}", len(args)+1))
		moved.awaitReason("ForeignPrefix", "--take-over-from="+oldID)
		operator.Kill()
	}
	old.sell(6, 6)

	moved.patch("{paused: false}")
	s := moved.through(startOperator(t, redis.URL(), "--kubeconfig="+second.Kubeconfig, "--take-over-from="+oldID))
	s.awaitReason("Enforced", "adopted")
	s.await(counts, "Open round 1 sold 6 remaining 94")

	old.patch("{resetCounter: 1, paused: true}")
	old.awaitReason("ForeignPrefix")
	old.kubectl("delete", "flashsale", old.name.Name)
	s.sell(7, 7)
	s.await(counts, "Open round 1 sold 7 remaining 93")
}

func TestPrefixesKeepSalesOfOneNameApart(t *testing.T) {
	redis := startStandalone(t)
	s := openShop(t, startOperator(t, redis.URL()))
	s.sell(1, 1)
	s.through(startOperator(t, redis.URL(), "--role=endpoint", "--redis-prefix=staging")).wantRefusal(2, sale.CodeUnknownSale)
}

func startCluster(t *testing.T) *kube.Cluster {
	t.Helper()
	own, err := kube.Start()
	must(t, err)
	t.Cleanup(own.Stop)
	return own
}
