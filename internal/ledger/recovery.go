package ledger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"flashsale.dev/operator/internal/sale"
)

// mostRounds keeps a mistyped round in an export from becoming the sale's round.
const mostRounds = 10_000_000

// mostRestoredLines bounds the work of one script, since each line of a restored order reads and writes a counter.
const mostRestoredLines = 768

// Restore merges exported orders into a frozen ledger, which stays frozen. It checks them all before it stores any,
// and repeating it changes nothing.
func (b *Book) Restore(ctx context.Context, orders []sale.Order) (sale.Restored, error) {
	var result sale.Restored
	args := make([]any, 0, 2*len(orders))
	for i := range orders {
		id, record, err := b.encodeOrder(&orders[i])
		if err != nil {
			return result, sale.Refuse(sale.CodeInvalidRequest, "orders[%d].%v", i, err)
		}
		args = append(args, id.buyer(), record)
	}
	for done := 0; ; {
		end, lines := done, 0
		for ; end < len(orders) && end-done < mostJobs && lines < mostRestoredLines; end++ {
			lines += len(orders[end].Items)
		}
		r, err := b.ask(ctx, restoreScript, args[2*done:2*end]...)
		if err != nil {
			return result, err
		}
		for i, outcome := range []byte(r.result) {
			switch outcome {
			case 'r':
				result.Restored++
			case 'u':
				result.Unchanged++
			default:
				result.Conflicts = append(result.Conflicts, orders[done+i].ID)
			}
		}
		if done = end; done == len(orders) {
			return result, nil
		}
	}
}

func (b *Book) encodeOrder(o *sale.Order) (identity, []byte, error) {
	p := sale.Purchase{Buyer: o.Buyer, Key: o.Key, Items: o.Items, Metadata: o.Metadata}
	if refusal := p.Normalize(); refusal != nil {
		return identity{}, nil, errors.New(refusal.Detail)
	}
	id, validID := parseID(o.ID)
	own := b.address(o.Buyer, o.Key)
	state, validState := letterOf(o.State)
	switch {
	case !validID || !bytes.Equal(id[:nonceAt], own[:nonceAt]):
		return id, nil, errors.New("id: is not that of this buyer and key in this sale; restore an unedited export of the same sale")
	case !validState:
		return id, nil, fmt.Errorf("state: must be one of %v", sale.States)
	case o.Round < 1 || o.Round > mostRounds:
		return id, nil, fmt.Errorf("round: must be from 1 to %d", mostRounds)
	case o.CreatedAt.IsZero():
		return id, nil, errors.New("createdAt: is required")
	case o.State == sale.Held && o.ExpiresAt.IsZero():
		return id, nil, errors.New("expiresAt: is required on a held order")
	case len(o.Window) > sale.MaxIDBytes:
		return id, nil, fmt.Errorf("window: is longer than %d bytes", sale.MaxIDBytes)
	}
	deadline := toMillis(o.ExpiresAt)
	if o.State == sale.Released || o.State == sale.Expired {
		// A deadline is what marks an order as having been held.
		deadline = cmp.Or(deadline, toMillis(o.CreatedAt))
	}
	record := appendNumber([]byte{state}, 4, o.Round)
	record = appendNumber(appendNumber(record, 8, int64(toMillis(o.CreatedAt))), 8, int64(deadline))
	return id, append(append(appendBody(record, &id, &p), o.Window...), byte(len(o.Window))), nil
}

// Thaw lets a frozen sale carry on with what its ledger now holds.
func (b *Book) Thaw(ctx context.Context) error {
	return b.once(ctx, "thaw", sale.CodeNotFrozen)
}

// Purge erases the ledger of a sale whose resource is gone.
func (b *Book) Purge(ctx context.Context) error {
	return b.once(ctx, "purge", sale.CodeUnknownSale)
}

// once turns a switch that refuses with code when it is turned twice, as it is if the first reply was lost.
func (b *Book) once(ctx context.Context, action string, code sale.Code) error {
	r, err := b.ask(ctx, switchScript, action)
	if r.retried && r.verdict == string(code) {
		return nil
	}
	return err
}
