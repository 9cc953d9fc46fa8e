package ledger

import (
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

// route returns the node that serves a key, or the one at addr if a redirection named it.
// A Cluster's nodes get clients of their own, because a redirection can name one that holds no slot yet.
func (s *Store) route(deadline time.Time, key, addr string) (*node, error) {
	if s.cluster == nil {
		return s.primary, nil
	}
	if addr == "" {
		ctx, cancel := context.WithDeadline(context.Background(), deadline)
		defer cancel()
		owner, err := s.cluster.MasterForKey(ctx, key)
		if err != nil {
			return nil, err
		}
		addr = owner.Options().Addr
	}
	s.mu.RLock()
	known := s.nodes[addr]
	s.mu.RUnlock()
	if known != nil {
		return known, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.nodes[addr] == nil {
		c := s.cluster.Options()
		o := &redis.Options{Addr: addr, Username: c.Username, Password: c.Password, TLSConfig: c.TLSConfig}
		s.nodes[addr] = newNode(s, newClient(o))
	}
	return s.nodes[addr], nil
}

func (s *Store) allNodes() []*node {
	if s.cluster == nil {
		return []*node{s.primary}
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.nodes))
}

// reroute follows a Cluster's redirection, and after any other error looks for the primary afresh.
func (b *Book) reroute(err error) error {
	if late, ok := errors.AsType[net.Error](err); b.store.sentinel && (errors.Is(err, errUnconfirmed) || ok && late.Timeout()) {
		go b.store.askSentinel()
	}
	if b.store.cluster == nil {
		return err
	}
	b.store.cluster.ReloadState(context.Background())
	if addr, moved := redis.IsMovedError(err); moved {
		b.line.redirect, b.line.asking = addr, false
		return errResend
	}
	if b.line.redirect, b.line.asking = redis.IsAskError(err); b.line.asking {
		return errResend
	}
	return err
}

// askSentinel finds a new primary before Sentinel announces it. Only a dial asks, and then drops the old connections.
func (s *Store) askSentinel() {
	ctx, cancel := context.WithTimeout(context.Background(), attemptTimeout)
	defer cancel()
	if conn, err := s.primary.client.Options().Dialer(ctx, "tcp", ""); err == nil {
		_ = conn.Close()
	}
}
