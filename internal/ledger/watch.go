package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"flashsale.dev/operator/internal/sale"
)

const (
	shortestTick = 100 * time.Millisecond
	longestTick  = 600 * time.Millisecond
	// Each sale lengthens the tick by this much, which keeps the cost of many idle sales down.
	tickPerSale = time.Millisecond
	mostTending = 16
	// A book with nothing left to do is kept for this long, in case its sale is re-created or read.
	idleLifetime = time.Minute
)

// watch is what Watch knows of a book.
type watch struct {
	// silence counts the looks in a row at which the book's server did not answer.
	silence atomic.Int64
	// The rest belongs to Watch's loop, or while busy is set to the tending that it started.
	busy      atomic.Bool
	pulse     string
	wake      millis
	idleSince time.Time
}

// listing says whether a sale is in the registry.
type listing uint8

const (
	unread listing = iota
	registered
	unregistered
)

// Watch does the work that no request asks for, until ctx ends: it expires holds, turns rounds, applies retention,
// notices loss, wakes long polls and writes refusal counts. Every process runs it, so any one of them is enough.
//
// Looking at an idle sale costs two plain commands in one pipeline for all sales, and no script.
func (s *Store) Watch(ctx context.Context) {
	var tending sync.WaitGroup
	defer tending.Wait()
	places := make(chan struct{}, mostTending)
	for {
		listed, safety := s.readRegistry(ctx), s.safety()
		books := s.allBooks()
		pulses := s.takePulses(ctx, books)
		now := toMillis(s.Now())
		for i, b := range books {
			w := &b.watch
			if pulses[i] == "" {
				// Tending it would only hold a place that sales on other shards need.
				w.silence.Add(1)
				s.announce(b.name)
				continue
			}
			w.silence.Store(0)
			if !w.busy.CompareAndSwap(false, true) {
				continue
			}
			pulse, place := pulses[i]+safety, listed(b.name)
			if !b.needsTending(pulse, place, now) {
				if !w.idleSince.IsZero() && time.Since(w.idleSince) > idleLifetime {
					s.forget(b)
				}
				w.busy.Store(false)
				continue
			}
			tending.Go(func() {
				defer w.busy.Store(false)
				places <- struct{}{}
				defer func() { <-places }()
				if ctx.Err() == nil && b.catchUp(ctx, place) == nil {
					w.pulse = pulse
				}
				s.announce(b.name)
			})
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(shortestTick+tickPerSale*time.Duration(len(books)), longestTick)):
		}
	}
}

func (b *Book) needsTending(pulse string, place listing, now millis) bool {
	w := &b.watch
	misplaced := place != unread && (place == registered) != w.idleSince.IsZero()
	return w.pulse != pulse || w.wake != 0 && w.wake <= now || misplaced || b.hasRefusals()
}

var errSilent = &Failure{cause: errors.New("the server that holds this sale does not answer, or refuses this user")}

// checkSilence fails at once for a book whose server Watch cannot reach, so that such books hold up no others.
func (b *Book) checkSilence() error {
	if b.watch.silence.Load() >= 2 {
		return errSilent
	}
	return nil
}

// OnChange has Watch call changed with each sale that may have changed, starting with all that it knows.
func (s *Store) OnChange(changed func(sale.Name)) {
	s.changed.Store(&changed)
	for _, b := range s.allBooks() {
		changed(b.name)
	}
}

func (s *Store) announce(name sale.Name) {
	if changed := s.changed.Load(); changed != nil {
		(*changed)(name)
	}
}

// registry is the set of sales that need watching. It is only a hint, which any process that knows a sale repairs.
func (s *Store) registry() string { return s.options.Prefix + ":sales" }

// readRegistry makes a book for each sale in the registry.
func (s *Store) readRegistry(ctx context.Context) func(sale.Name) listing {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	members, err := s.client.SMembers(ctx, s.registry()).Result()
	found := make(map[sale.Name]bool, len(members))
	for _, member := range members {
		namespace, name, _ := strings.Cut(member, "/")
		found[s.Book(sale.Name{Namespace: namespace, Name: name}).name] = true
	}
	return func(name sale.Name) listing {
		switch {
		case err != nil:
			return unread
		case found[name]:
			return registered
		}
		return unregistered
	}
}

// takePulses returns for each book a text that changes when it does, or "" if that cannot be read.
func (s *Store) takePulses(ctx context.Context, books []*Book) []string {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	pipe := s.client.Pipeline()
	fields, keys := make([]*redis.SliceCmd, len(books)), make([]*redis.IntCmd, len(books))
	for i, b := range books {
		fields[i], keys[i] = pipe.HMGet(ctx, b.keys[0], "tip", "refusals"), pipe.Exists(ctx, b.keys[1:]...)
	}
	_, _ = pipe.Exec(ctx)
	pulses := make([]string, len(books))
	for i, b := range books {
		if values := fields[i].Val(); len(values) == 2 && keys[i].Err() == nil {
			tip, _ := values[0].(string)
			refusals, _ := values[1].(string)
			pulses[i] = tip + refusals + strconv.FormatInt(keys[i].Val(), 10)
		} else if err := cmp.Or(fields[i].Err(), keys[i].Err()); err != nil {
			s.complain(b.name, err)
		}
	}
	return pulses
}

// safety changes when a server turns unsafe, or safe again, under idle sales.
// It leaves out a server that did not answer, which may be gone for good, until a call reaches it again.
func (s *Store) safety() string {
	if s.options.Durability == DurabilityNone {
		return ""
	}
	silent, unsafe, deadline := 0, 0, time.Now().Add(attemptTimeout)
	for _, n := range s.allNodes() {
		if n.silent.Load() {
			silent++
		} else if _, err := n.check(deadline); err != nil && isLasting(err) {
			unsafe++
		}
	}
	return fmt.Sprint(silent, unsafe)
}

func (s *Store) forget(b *Book) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.books, b.name)
}
