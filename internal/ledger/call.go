package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// A call's last attempt starts within patience and ends within attemptTimeout, after which the script refuses it.
// So a caller has an answer, and an attempt can no longer take effect, within the sum of the two.
const (
	patience       = 3 * time.Second
	attemptTimeout = 1500 * time.Millisecond
	waitTimeout    = time.Second
	retryPause     = 25 * time.Millisecond
)

// line is the state of the conversation with Redis. It belongs to whoever has the turn.
type line struct {
	// witness is the last change seen.
	witness Witness
	// writer signs the changes that calls make. Each call without a confirmed answer is its writer's last.
	writer string
	// unfenced is the writer of such a call, until a fence for it is confirmed. Nothing else is sent meanwhile,
	// so a sick Redis takes no more orders that it cannot confirm.
	unfenced string
	// redirect is the address in a Cluster's last MOVED or ASK.
	redirect string
	asking   bool
}

// call is one operation, over however many attempts it takes.
type call struct {
	script *script
	// args is asked for at the first turn, when a batch has stopped growing.
	args func() []any
	// recorded is the witness in the resource's status.
	recorded Witness
	// makesLedger lets the script run although there is no ledger.
	makesLedger bool
	// isFence keeps the script from catching up with the clock, or each unconfirmed fence could use up a writer's mark.
	isFence bool

	command []any
	inDoubt bool
}

// enter takes one of a room's places, and reports whether it got there in time.
func enter(ctx context.Context, room chan<- struct{}, deadline time.Time) bool {
	select {
	case room <- struct{}{}:
		return true
	default:
	}
	timer := time.NewTimer(time.Until(deadline))
	defer timer.Stop()
	select {
	case room <- struct{}{}:
		return true
	case <-timer.C:
	case <-ctx.Done():
	}
	return false
}

// ask runs a call that is not a batch, and turns any verdict but ok into a refusal.
func (b *Book) ask(ctx context.Context, s *script, args ...any) (reply, error) {
	r, err := b.askWith(ctx, &call{script: s}, args...)
	if err != nil {
		return r, err
	}
	return r, r.err()
}

func (b *Book) askWith(ctx context.Context, c *call, args ...any) (reply, error) {
	deadline := time.Now().Add(patience)
	if !enter(ctx, b.sideDoor, deadline) {
		return reply{}, &Failure{cause: errBusy}
	}
	defer func() { <-b.sideDoor }()
	c.args = func() []any { return args }
	return b.run(ctx, deadline, c)
}

// run repeats a call until it has a verdict. Every script is safe to repeat.
func (b *Book) run(ctx context.Context, deadline time.Time, c *call) (reply, error) {
	cause := errBusy
	for enter(ctx, b.turn, deadline) {
		r, err := b.takeTurn(c)
		<-b.turn
		switch {
		case err == nil && r.verdict != "again":
			r.retried = c.inDoubt
			return r, nil
		case err != nil && !errors.Is(err, errResend):
			b.store.complain(b.name, err)
			if cause = err; isLasting(err) {
				return reply{}, &Failure{InDoubt: c.inDoubt, cause: cause}
			}
			time.Sleep(retryPause)
		}
		if time.Now().After(deadline) || ctx.Err() != nil {
			break
		}
	}
	return reply{}, &Failure{InDoubt: c.inDoubt, cause: cause}
}

var errResend = errors.New("send again at once")

func (b *Book) takeTurn(c *call) (reply, error) {
	if b.line.unfenced != "" {
		r, err := b.attempt(&call{script: switchScript, isFence: true, args: func() []any { return []any{"fence", b.line.unfenced} }})
		if err != nil {
			return r, err
		}
		if r.verdict != "again" {
			b.line.unfenced = ""
		}
		return r, errResend
	}
	return b.attempt(c)
}

const headerAt = 7

func (b *Book) attempt(c *call) (reply, error) {
	// A batch belongs to many requests, so no caller's context may cut an attempt short.
	lapses := time.Now().Add(attemptTimeout)
	n, err := b.store.route(lapses, b.keys[0], b.line.redirect)
	var s *setup
	if err == nil && b.store.options.Durability == DurabilityAuto {
		s, err = n.check(lapses)
	}
	if err != nil {
		return reply{}, b.reroute(err)
	}
	// An attempt that got its place too late to wait for the replicas could only end in doubt.
	if !enter(context.Background(), n.places, lapses.Add(-waitTimeout)) {
		return reply{}, errBusy
	}
	defer func() { <-n.places }()

	if c.command == nil {
		c.command = append([]any{"evalsha", c.script.hash, len(b.keys), &b.keys[0], &b.keys[1], &b.keys[2], &b.keys[3], nil}, c.args()...)
	}
	c.command[headerAt] = b.header(lapses.UnixMilli()+n.skew.Load(), s.waitsFor() > 0, c)
	t := trip{command: c.command, asking: b.line.asking, setup: s, lapses: lapses}
	raw, err := n.send(t)
	if redis.HasErrorPrefix(err, "NOSCRIPT") {
		c.command[0], c.command[1] = "eval", c.script.source
		raw, err = n.send(t)
	}
	var r reply
	if raw != "" {
		r = readReply(reader(raw))
		n.skew.Store(r.now.UnixMilli() - time.Now().UnixMilli())
		b.store.skew.Store(n.skew.Load())
	}
	if err != nil {
		if mayHaveRun(err) {
			// A late fence does no harm, and a script that has failed is not on its way.
			if !c.isFence && !isScriptFault(err) {
				b.line.unfenced = b.line.writer
			}
			c.inDoubt, b.line.writer = true, newWriter()
		}
		return reply{}, b.reroute(err)
	}
	b.line.witness = r.Witness
	b.noteEvents(r.events)
	return r, nil
}
