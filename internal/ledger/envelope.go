package ledger

import (
	"time"

	"flashsale.dev/operator/internal/sale"
)

// header is ARGV[1] of every script. See lua/prelude/7-open.lua.
func (b *Book) header(notAfter int64, waits bool, c *call) []byte {
	header := appendNumber(make([]byte, 0, 80), 8, notAfter)
	header = append(appendFlag(appendFlag(appendFlag(header, waits), c.makesLedger), c.isFence), b.line.writer...)
	return appendWitness(appendWitness(header, b.line.witness, false), c.recorded, true)
}

func appendWitness(to []byte, w Witness, fromStatus bool) []byte {
	if w.Epoch == 0 {
		return to
	}
	to = appendNumber(appendNumber(appendNumber(to, 8, w.Epoch), 8, w.Version), 4, w.Round)
	var writer [writerBytes]byte
	copy(writer[:], w.Writer)
	return appendFlag(append(to, writer[:]...), fromStatus)
}

// reply is a script's confirmed answer.
type reply struct {
	verdict string
	now     time.Time
	Witness
	events, orders int64
	result         reader
	// retried says that an earlier attempt may have taken effect.
	retried bool
}

func (r *reply) err() error {
	if r.verdict == "ok" {
		return nil
	}
	return refuse(sale.Code(r.verdict))
}

// readReply reads what lua/commit.lua returns.
func readReply(raw reader) reply {
	r := reply{verdict: raw.text(1), now: raw.time()}
	r.Round, r.Epoch, r.Version, r.events, r.orders = raw.number(4), raw.number(8), raw.number(8), raw.number(8), raw.number(8)
	raw.take(8) // the next deadline of a hold
	r.Writer = string([]byte(raw.take(writerBytes)))
	if r.Epoch == 0 {
		r.Witness = Witness{}
	}
	r.result = raw
	return r
}
