package durability

import (
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"flashsale.dev/operator/internal/client"
	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
)

func TestAnUnsafeRedisIsRefusedUntilItIsMended(t *testing.T) {
	noFile := []string{"--appendonly", "no"}
	for name, c := range map[string]struct {
		args []string
		says string
		mend func(*testing.T, *testbed.Node) error
	}{
		"by an append-only file": {noFile, "appendonly yes", func(_ *testing.T, n *testbed.Node) error {
			return n.Run("CONFIG", "SET", "appendonly", "yes")
		}},
		"by a replica": {noFile, "attach a replica", func(t *testing.T, n *testbed.Node) error {
			host, port, _ := strings.Cut(n.Public, ":")
			return startStandalone(t, noFile...).Run("REPLICAOF", host, port)
		}},
		"by noeviction": {[]string{"--maxmemory", "1gb", "--maxmemory-policy", "allkeys-lru"}, "noeviction", func(_ *testing.T, n *testbed.Node) error {
			return n.Run("CONFIG", "SET", "maxmemory-policy", "noeviction")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			redis := startStandalone(t, c.args...)
			s := newShop(t, startOperator(t, redis.URL()), alwaysOpen)
			s.awaitReason("UnsafeRedis", c.says)
			if _, err := s.try(1); err == nil {
				t.Fatal("an unsafe Redis took an order")
			}
			must(t, c.mend(t, redis))
			s.awaitReason("Enforced")
			s.sell(1, 1)
		})
	}
}

func TestDurabilityNoneSellsOnAnUnsafeRedis(t *testing.T) {
	redis := startStandalone(t, "--appendonly", "no", "--maxmemory-policy", "allkeys-lru", "--rename-command", "WAIT", "")
	openShop(t, startOperator(t, redis.URL(), "--redis-durability=none")).sell(1, 1)
}

func TestAnIdleSaleNoticesThatRedisTurnedUnsafe(t *testing.T) {
	redis := startStandalone(t)
	s := openShop(t, startOperator(t, redis.URL()))
	must(t, redis.Run("CONFIG", "SET", "appendonly", "no"))
	s.awaitReason("UnsafeRedis")
	s.wantRefusal(1, sale.CodeUnavailable)
}

// replicated starts a sale whose primary has one replica.
func replicated(t *testing.T, topology testbed.Topology) (*testbed.Group, *shop, *testbed.Node) {
	t.Helper()
	redis := startRedis(t, testbed.GroupOptions{Topology: topology, Replicas: 1})
	s := openShop(t, startOperator(t, redis.URL("")))
	s.sell(1, 1)
	primary, err := redis.Primary(s.name.String())
	must(t, err)
	replicas, err := redis.Replicas(primary)
	must(t, err)
	return redis, s, replicas[0]
}

func TestWhereRedisCanFailOverSellingWaitsForAReplica(t *testing.T) {
	for _, topology := range []testbed.Topology{testbed.Sentinel, testbed.Cluster} {
		t.Run(string(topology), func(t *testing.T) {
			redis, s, replica := replicated(t, topology)
			replica.Kill()
			s.awaitReason("UnsafeRedis", "no replica")
			s.wantRefusal(2, sale.CodeUnavailable)
			s.through(startOperator(t, redis.URL(""), "--role=endpoint")).wantRefusal(2, sale.CodeUnavailable)
			must(t, replica.Restart())
			s.sell(2, 2)
			s.await(ready("status")+" {.status.sold}", "True 2")
		})
	}
}

func TestNothingIsShownThatAFrozenReplicaLacks(t *testing.T) {
	_, s, replica := replicated(t, testbed.Standalone)
	replica.Signal(syscall.SIGSTOP)
	if _, err := s.try(2); !isPassing(err) {
		t.Fatalf("a purchase got %v", err)
	}
	reads := []func() error{
		func() error { _, err := s.try(2); return err },
		func() error { _, err := s.OrderPage(t.Context(), client.OrderFilter{}, client.Page{}); return err },
		func() error { _, err := s.EventPage(t.Context(), client.EventQuery{}); return err },
	}
	for i, err := range atOnce(len(reads), func(i int) error { return reads[i]() }) {
		if !isPassing(err) {
			t.Errorf("read %d got %v", i, err)
		}
	}
	time.Sleep(3 * time.Second) // longer than the interval between writes of the counts
	if sold := s.get("{.status.sold}"); sold == "2" {
		t.Error("the status counts an order that the replica lacks")
	}
	replica.Signal(syscall.SIGCONT)
	s.sell(2, 2)
	if orders := s.orders(); len(orders) != 2 {
		t.Errorf("two buyers have the orders %v", orders)
	}
}

func TestAClusterSellsWhileAnotherShardIsDown(t *testing.T) {
	redis := startRedis(t, testbed.GroupOptions{Topology: testbed.Cluster, Args: []string{"--cluster-require-full-coverage", "no"}})
	s := openShop(t, startOperator(t, redis.URL("")))
	primary, err := redis.Primary(s.name.String())
	must(t, err)
	other := redis.Nodes[(slices.Index(redis.Nodes, primary)+1)%len(redis.Nodes)]
	other.Kill()
	testbed.Eventually(t, func() error {
		if view, err := primary.Do("CLUSTER", "NODES"); !strings.Contains(view, "master,fail ") {
			return errors.Join(errors.New("no shard has failed"), err)
		}
		return nil
	})
	s.sell(1, 1)
	s.through(startOperator(t, redis.URL(""), "--role=endpoint")).sell(2, 2)
}
