package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// node is one primary, or under Sentinel whichever server is the primary.
type node struct {
	client *redis.Client
	store  *Store
	// places bounds the calls in flight. Batches that wait for one keep growing, which Redis prefers to more calls.
	places chan struct{}
	trips  batcher[*trip]
	// skew is Redis's clock less this process's, in milliseconds. It errs low, which only makes a call lapse sooner.
	skew       atomic.Int64
	hadReplica atomic.Bool
	// silent says that the last look at its setup failed.
	silent atomic.Bool
	setup  atomic.Pointer[setup]
}

func newNode(s *Store, client *redis.Client) *node {
	n := &node{client: client, store: s, places: make(chan struct{}, mostInFlight)}
	n.trips = batcher[*trip]{poller: s.poller, send: func(take func() []*trip) error {
		n.travel(take())
		return nil
	}}
	return n
}

const mostInFlight = 16

// trip is one script on its way to the node and back.
type trip struct {
	command []any
	asking  bool
	setup   *setup
	lapses  time.Time

	// With errUnconfirmed there is still a reply.
	reply string
	err   error
}

// send runs a script and, unless durability is off, waits for the replicas. The caller has one of the places.
func (n *node) send(t trip) (string, error) {
	if len(n.places) == 1 {
		n.travel([]*trip{&t})
	} else if err := n.trips.do(&t, 0); err != nil {
		return "", err
	}
	return t.reply, t.err
}

// travel sends the scripts of several sales in one pipeline, so that they share a round trip, an fsync and a WAIT.
func (n *node) travel(trips []*trip) {
	first := slices.MinFunc(trips, func(a, b *trip) int { return a.lapses.Compare(b.lapses) })
	ctx, cancel := context.WithDeadline(context.Background(), first.lapses)
	defer cancel()
	pipe, results, replicas := n.client.Pipeline(), make([]*redis.StringCmd, len(trips)), int64(0)
	for i, t := range trips {
		if t.asking {
			pipe.Do(ctx, "asking")
		}
		results[i], replicas = redis.NewStringCmd(ctx, t.command...), max(replicas, t.setup.waitsFor())
		_ = pipe.Process(ctx, results[i])
	}
	acknowledged, role := redis.NewIntCmd(ctx, "wait", replicas, waitTimeout.Milliseconds()), redis.NewSliceCmd(ctx, "role")
	if replicas > 0 {
		_ = pipe.Process(ctx, acknowledged)
	}
	if first.setup != nil {
		// Counting the replicas after the wait covers one that attached since the last look.
		_ = pipe.Process(ctx, role)
	}
	_, _ = pipe.Exec(ctx)
	for i, t := range trips {
		if t.reply, t.err = results[i].Result(); t.err == nil && t.setup != nil {
			t.err = t.setup.confirm(acknowledged, role)
		}
	}
}

// confirm says whether a script that was sent with this setup is safe, given the WAIT and ROLE that followed it.
func (s *setup) confirm(acknowledged *redis.IntCmd, role *redis.SliceCmd) error {
	if err := cmp.Or(acknowledged.Err(), role.Err()); err != nil {
		return fmt.Errorf("%w: %s", errUnconfirmed, err.Error())
	}
	// A primary's role is its name, its offset and its replicas.
	attached, isPrimary := role.Val()[min(2, len(role.Val())-1)].([]any)
	count := int64(len(attached))
	if count != s.replicas {
		s.outdated.Store(true)
	}
	// A script that expected no WAIT may have written nothing, and then another's WAIT says nothing about it.
	lacking := acknowledged.Val() < count || s.replicas == 0 && count > 0
	if !isPrimary || lacking || s.fault(count) != nil || s.failsOver && count < s.replicas {
		return errUnconfirmed
	}
	return nil
}
