package ledger

import (
	"bytes"

	"flashsale.dev/operator/internal/sale"
)

var actionLetters = map[sale.Action]byte{
	sale.Look: 'l', sale.Confirm: 'c', sale.Release: 'r', sale.Extend: 'x', sale.Refund: 'f',
}

type settlement struct {
	action       byte
	id           identity
	buyer, order bulk

	refusal *sale.Refusal
	record  string
	retried bool
}

// Settle applies an action to an order and returns the order as it then stands.
// If buyer is not empty, the orders of other buyers do not exist.
func (b *Book) Settle(action sale.Action, id, buyer string) (sale.Order, error) {
	parsed, ok := parseID(id)
	if ok && buyer != "" {
		own := b.address(buyer, "")
		ok = bytes.Equal(own.buyer(), parsed.buyer())
	}
	if !ok {
		// No order has this identity, but the ledger still says whether the sale is known and not frozen.
		parsed = identity{buyerMark}
	}
	job := &settlement{action: actionLetters[action], id: parsed}
	job.buyer, job.order = job.id.buyer(), job.id.inOrder()
	if err := b.settlements.do(job, len(job.id)); err != nil {
		return sale.Order{}, err
	}
	// An attempt whose reply was lost may be what moved the deadline to its limit, or sold what was then refunded.
	switch refusal := job.refusal; {
	case refusal == nil:
	case job.retried && refusal.Code == sale.CodeHoldLimit:
		return b.Settle(sale.Look, id, buyer)
	case job.retried && action == sale.Confirm && refusal.State == sale.Refunded:
		return sale.Order{}, &Failure{InDoubt: true, cause: errUnconfirmed}
	default:
		return sale.Order{}, refusal
	}
	order, _ := readOrder(job.record[0], string(job.buyer), reader(job.record))
	return order, nil
}

func encodeSettlements(jobs []*settlement) []any {
	args, actions := make([]any, 1+2*len(jobs)), make([]byte, len(jobs))
	for i, job := range jobs {
		actions[i], args[1+i], args[1+len(jobs)+i] = job.action, &job.buyer, &job.order
	}
	args[0] = actions
	return args
}

func decodeSettlements(jobs []*settlement, r reply) {
	var refused refusals
	for _, job := range jobs {
		if kind, text := r.result.number(1), r.result.text(4); kind == '-' {
			job.refusal, job.retried = refused.read(text), r.retried
		} else {
			job.record = text
		}
	}
}
