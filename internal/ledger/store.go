// Package ledger keeps sales in Redis. It is the only importer of go-redis.
//
// Every rule about stock, limits and windows is in the scripts under lua/. The Go side coalesces calls, retries them,
// waits for replicas, and remembers enough to tell when Redis has lost something.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"flashsale.dev/operator/internal/sale"
)

// Durability says what must be true before a change is acknowledged.
type Durability string

// DurabilityAuto waits for every attached replica and refuses an unsafe server; DurabilityNone trusts the server.
const (
	DurabilityAuto Durability = "auto"
	DurabilityNone Durability = "none"
)

// Options say where the ledgers are.
type Options struct {
	URL string
	// Password replaces the URL's.
	Password   string
	CAFile     string
	Prefix     string
	Durability Durability
	Log        logr.Logger
}

// Store is the ledgers under one prefix.
type Store struct {
	options  Options
	client   redis.UniversalClient
	cluster  *redis.ClusterClient
	sentinel bool
	// primary is the node when there is no cluster.
	primary *node
	// searches bounds the connections that requests for unknown sales can take.
	searches chan struct{}
	poller   *poller
	metrics  *metrics
	lastLog  atomic.Int64
	// skew is that of the node that answered last.
	skew    atomic.Int64
	changed atomic.Pointer[func(sale.Name)]

	mu    sync.RWMutex
	books map[sale.Name]*Book
	nodes map[string]*node
}

var silenceClient = sync.OnceFunc(logging.Disable)

// Open checks the options. It does not wait for Redis, which may come up later.
func Open(o Options) (*Store, error) {
	if o.Prefix == "" || strings.ContainsAny(o.Prefix, "{}") {
		return nil, errors.New("the Redis prefix must not be empty or hold braces")
	}
	if o.Durability != DurabilityAuto && o.Durability != DurabilityNone {
		return nil, fmt.Errorf("the Redis durability is %q; it must be auto or none", o.Durability)
	}
	client, err := connect(o)
	if err != nil {
		return nil, fmt.Errorf("the Redis URL: %w", err)
	}
	poller, err := startPoller()
	if err != nil {
		return nil, errors.Join(err, client.Close())
	}
	// Calls report their own failures, at a bounded rate.
	silenceClient()
	s := &Store{
		options: o, client: client, sentinel: strings.Contains(o.URL, "+sentinel://"),
		poller: poller, searches: make(chan struct{}, 4), books: map[sale.Name]*Book{}, nodes: map[string]*node{},
	}
	s.metrics = newMetrics(s)
	switch client := client.(type) {
	case *redis.ClusterClient:
		s.cluster = client
	case *redis.Client:
		s.primary = newNode(s, client)
	}
	return s, nil
}

// Close hangs up on Redis.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := errors.Join(s.client.Close(), s.poller.stop())
	for _, n := range s.nodes {
		err = errors.Join(err, n.client.Close())
	}
	return err
}

// Now is the time on Redis's clock, or a little before it.
func (s *Store) Now() time.Time {
	return time.Now().Add(time.Duration(s.skew.Load()) * time.Millisecond)
}

// Book returns the handle on a sale's ledger, whether or not that exists.
func (s *Store) Book(name sale.Name) *Book {
	s.mu.Lock()
	defer s.mu.Unlock()
	book := s.books[name]
	if book == nil {
		book = newBook(s, sale.Name{Namespace: strings.Clone(name.Namespace), Name: strings.Clone(name.Name)})
		s.books[book.name] = book
	}
	return book
}

// Find is Book for names that anyone may send: it keeps nothing for a sale that has no ledger.
func (s *Store) Find(ctx context.Context, name sale.Name) (*Book, error) {
	s.mu.RLock()
	book := s.books[name]
	s.mu.RUnlock()
	if book != nil {
		return book, nil
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	select {
	case s.searches <- struct{}{}:
		defer func() { <-s.searches }()
	case <-ctx.Done():
		return nil, &Failure{cause: ctx.Err()}
	}
	switch found, err := s.client.Exists(ctx, s.keys(name)...).Result(); {
	case err != nil:
		return nil, &Failure{cause: err}
	case found == 0:
		return nil, refuse(sale.CodeUnknownSale)
	}
	return s.Book(name), nil
}

func (s *Store) allBooks() []*Book {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.books))
}

func (s *Store) keys(name sale.Name) []string {
	stem := s.options.Prefix + ":{" + name.String() + "}:"
	return []string{stem + "book", stem + "log", stem + "holds", stem + "refused"}
}

// LoadScripts warms Redis's script cache for purchases. A call still sends its script if the server lacks it.
func (s *Store) LoadScripts(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	return errors.Join(s.client.ScriptLoad(ctx, buyScript.source).Err(), s.client.ScriptLoad(ctx, settleScript.source).Err())
}
