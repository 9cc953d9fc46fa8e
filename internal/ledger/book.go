package ledger

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"flashsale.dev/operator/internal/sale"
)

// Witness is the last change that someone saw in a ledger. A ledger that lacks it has lost data.
// The zero Witness has seen nothing.
type Witness struct {
	// Epoch identifies the ledger. It rises with each recovery.
	Epoch   int64
	Version int64
	Writer  string
	Round   int64
}

const writerBytes = 8

func newWriter() string { return rand.Text()[:writerBytes] }

// Book is this process's handle on one sale's ledger.
type Book struct {
	store      *Store
	name       sale.Name
	keys       []string
	digestSeed []byte

	// turn lets one call at a time go to Redis, so that each carries the witness of the one before.
	turn chan struct{}
	// sideDoor lets one call that is not a batch wait for the turn, so that no number of them holds up purchases.
	sideDoor chan struct{}
	line     line

	purchases   batcher[*purchase]
	settlements batcher[*settlement]

	terms     atomic.Pointer[sale.Terms]
	firstLook singleflight.Group
	glance    glance
	watch     watch

	mu       sync.Mutex
	refusals map[sale.Code]int64
	// events is the length of the feed as last seen; grown is closed when that changes.
	events int64
	grown  chan struct{}
}

func newBook(s *Store, name sale.Name) *Book {
	// A short seed keeps the digest of a usual buyer within one block of SHA-256.
	seed := sha256.Sum256([]byte(name.String()))
	b := &Book{
		store: s, name: name, keys: s.keys(name), digestSeed: seed[:8], line: line{writer: newWriter()},
		turn: make(chan struct{}, 1), sideDoor: make(chan struct{}, 1), refusals: map[sale.Code]int64{},
	}
	b.purchases = batcher[*purchase]{
		poller: s.poller, send: sendTo(b, buyScript, "buy", encodePurchases, decodePurchases),
	}
	b.settlements = batcher[*settlement]{
		poller: s.poller, send: sendTo(b, settleScript, "settle", encodeSettlements, decodeSettlements),
	}
	return b
}

// sendTo makes each batch one call of a script.
func sendTo[J any](b *Book, s *script, kind string, encode func([]J) []any, decode func([]J, reply)) func(func() []J) error {
	sizes := b.store.metrics.batchSize.WithLabelValues(kind)
	return func(take func() []J) error {
		var jobs []J
		r, err := b.run(context.Background(), time.Now().Add(patience), &call{script: s, args: func() []any {
			jobs = take()
			sizes.Observe(float64(len(jobs)))
			return encode(jobs)
		}})
		if err == nil {
			err = r.err()
		}
		if err == nil {
			decode(jobs, r)
		}
		return err
	}
}

// CountRefusal adds a refused purchase to the counts that Watch writes to the ledger.
func (b *Book) CountRefusal(code sale.Code) {
	b.mu.Lock()
	b.refusals[code]++
	b.mu.Unlock()
}

func (b *Book) noteEvents(events int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.events != events && b.grown != nil {
		close(b.grown)
		b.grown = nil
	}
	b.events = events
}

// growth returns a channel that is closed once the feed's length is not what it was.
func (b *Book) growth(was int64) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.events != was {
		closed := make(chan struct{})
		close(closed)
		return closed
	}
	if b.grown == nil {
		b.grown = make(chan struct{})
	}
	return b.grown
}
