package ledger

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"
)

// UnsafeError says that Redis could lose an acknowledged order, and how to mend that.
type UnsafeError struct{ why string }

func (e *UnsafeError) Error() string { return e.why }

// setup is what a node's configuration and replicas ask of each call. It is nil where durability is off.
type setup struct {
	read     time.Time
	outdated atomic.Bool

	evicts        string
	needsReplicas string
	failsOver     bool
	replicas      int64
	// history names the primary's line of data, which a promotion changes.
	history string
	// The node is not used before waryUntil.
	waryUntil time.Time
}

const (
	setupLifetime = time.Second
	// A replica may have left because it is being promoted. Until the others are told to follow it, they would
	// acknowledge orders that they are about to lose.
	promotionTime = 2 * time.Second
)

var errReplicaLeft = errors.New("a replica has just left, and may be taking over")

func (s *setup) waitsFor() int64 {
	if s == nil {
		return 0
	}
	return s.replicas
}

func (s *setup) fault(replicas int64) error {
	switch {
	case s.evicts != "":
		return &UnsafeError{"Redis may evict the ledger (maxmemory-policy " + s.evicts + "); set maxmemory-policy noeviction"}
	case time.Now().Before(s.waryUntil):
		return errReplicaLeft
	case s.needsReplicas != "" && replicas == 0:
		return &UnsafeError{s.needsReplicas}
	}
	return nil
}

// check returns the node's setup, or why it must not be used now.
func (n *node) check(deadline time.Time) (*setup, error) {
	s := n.setup.Load()
	if s == nil || s.outdated.Load() || time.Since(s.read) > setupLifetime || s.fault(s.replicas) != nil {
		ctx, cancel := context.WithDeadline(context.Background(), deadline)
		defer cancel()
		var err error
		s, err = n.inspect(ctx, s)
		if n.silent.Store(err != nil); err != nil {
			return nil, err
		}
		n.setup.Store(s)
	}
	return s, s.fault(s.replicas)
}

func (n *node) inspect(ctx context.Context, before *setup) (*setup, error) {
	info, err := n.client.InfoMap(ctx, "memory", "persistence", "replication").Result()
	if err != nil {
		return nil, err
	}
	replication := info["Replication"]
	if replication["role"] != "master" || info["Persistence"]["loading"] == "1" {
		return nil, errors.New("the server is loading or is not a primary")
	}
	if n.store.cluster != nil && !n.hadReplica.Load() {
		if err := n.findReplicas(ctx, replication["repl_backlog_active"] == "1"); err != nil {
			return nil, err
		}
	}
	s := &setup{read: time.Now(), history: replication["master_replid"], failsOver: n.store.sentinel || n.hadReplica.Load()}
	for name, value := range replication {
		if strings.HasPrefix(name, "slave") && strings.Contains(value, "state=online") {
			s.replicas++
		}
	}
	if s.failsOver && before != nil && before.history == s.history {
		if s.waryUntil = before.waryUntil; s.replicas < before.replicas {
			s.waryUntil = s.read.Add(promotionTime)
		}
	}
	if policy := info["Memory"]["maxmemory_policy"]; strings.HasPrefix(policy, "allkeys") {
		s.evicts = policy
	}
	switch {
	case s.failsOver:
		s.needsReplicas = "Redis can fail over, but its primary has no replica attached; bring one back"
	case info["Persistence"]["aof_enabled"] != "1":
		s.needsReplicas = "Redis has neither an append-only file nor a replica; set appendonly yes and appendfsync always, " +
			"attach a replica, or pass --redis-durability=none"
	}
	return s, nil
}

// findReplicas notes whether a Cluster shard has had a replica: it has a backlog for one, or one is listed, even as failed.
func (n *node) findReplicas(ctx context.Context, hasBacklog bool) error {
	id, err := n.client.ClusterMyID(ctx).Result()
	if err != nil {
		return err
	}
	listed, err := n.client.Do(ctx, "cluster", "replicas", id).Slice()
	if hasBacklog || len(listed) > 0 {
		n.hadReplica.Store(true)
	}
	return err
}
