package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"flashsale.dev/operator/internal/sale"
)

func (b *Book) hasRefusals() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.refusals) > 0
}

// catchUp tends a book for up to a tick, and keeps it in the registry for as long as it has a resource or work to come.
func (b *Book) catchUp(ctx context.Context, listed listing) error {
	w := &b.watch
	var t tended
	for start := time.Now(); ; {
		var err error
		if t, err = b.tend(ctx); err != nil {
			w.pulse = ""
			return err
		}
		if w.wake = t.Wake; t.Wake == 0 || t.Wake > t.now || time.Since(start) > longestTick {
			break
		}
	}
	idle := t.Closed && t.Wake == 0
	if !idle {
		w.idleSince = time.Time{}
	} else if w.idleSince.IsZero() {
		w.idleSince = time.Now()
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	switch {
	case idle && listed == registered:
		return b.store.client.SRem(ctx, b.store.registry(), b.name.String()).Err()
	case !idle && listed == unregistered:
		return b.store.client.SAdd(ctx, b.store.registry(), b.name.String()).Err()
	}
	return nil
}

type tended struct {
	Wake   millis     `json:"wake"`
	Closed bool       `json:"closed"`
	Terms  sale.Terms `json:"terms"`
	now    millis
}

func (b *Book) tend(ctx context.Context) (tended, error) {
	b.mu.Lock()
	refusals := must(json.Marshal(b.refusals))
	clear(b.refusals)
	b.mu.Unlock()

	t := tended{Closed: true}
	r, err := b.ask(ctx, tendScript, refusals)
	if r.verdict == string(sale.CodeUnknownSale) {
		b.terms.Store(nil)
		return t, nil
	}
	if err == nil {
		err = json.Unmarshal([]byte(r.result), &t)
	}
	if err != nil {
		return t, err
	}
	t.now = toMillis(r.now)
	b.terms.Store(&t.Terms)
	return t, nil
}

// Terms returns what the endpoint enforces by itself, as of Watch's last look.
func (b *Book) Terms(ctx context.Context) (*sale.Terms, error) {
	if terms := b.terms.Load(); terms != nil {
		return terms, nil
	}
	// A stampede on a sale that this process has not seen yet shares one call.
	_, err, _ := b.firstLook.Do("", func() (any, error) { return b.tend(ctx) })
	if failure, ok := errors.AsType[*Failure](err); ok {
		// Doubt about that call is no doubt about the request, which has not been sent.
		err = &Failure{cause: failure.cause}
	}
	if err != nil {
		return nil, err
	}
	if terms := b.terms.Load(); terms != nil {
		return terms, nil
	}
	return nil, refuse(sale.CodeUnknownSale)
}
