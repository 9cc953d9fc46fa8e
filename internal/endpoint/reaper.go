package endpoint

import (
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	// requestTimeout covers reading a request, answering it and writing the answer.
	requestTimeout = 15 * time.Second
	// idleTimeout outlasts that of the usual load balancers, so that they hang up first.
	idleTimeout = 120 * time.Second
)

// reaper closes connections that overstay, to the second. fasthttp's own timeouts reset three timers for each
// request, which is a twentieth of all that a purchase costs.
type reaper struct {
	seconds atomic.Int64
	conns   sync.Map
}

func (r *reaper) allow(c net.Conn, d time.Duration) {
	if timed, ok := c.(*conn); ok {
		timed.deadline.Store(r.seconds.Load() + int64(d/time.Second))
	}
}

func (r *reaper) note(c net.Conn, state fasthttp.ConnState) {
	switch state {
	case fasthttp.StateNew:
		r.allow(c, requestTimeout)
		r.conns.Store(c, nil)
	case fasthttp.StateActive:
		r.allow(c, requestTimeout)
	case fasthttp.StateIdle:
		r.allow(c, idleTimeout)
	case fasthttp.StateClosed, fasthttp.StateHijacked:
		r.conns.Delete(c)
	}
}

func (r *reaper) run(stop <-chan struct{}) {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-stop:
			return
		case <-ticks:
		}
		now := r.seconds.Add(1)
		for c := range r.conns.Range {
			if timed, ok := c.(*conn); ok && timed.deadline.Load() < now {
				_ = timed.Close()
			}
		}
	}
}
