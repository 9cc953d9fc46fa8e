package testbed

import (
	"context"
	"net"
	"sync"
	"time"
)

// Proxy passes TCP connections on to a target, and fails in the ways that a network does.
type Proxy struct {
	listener net.Listener

	mu      sync.Mutex
	changed *sync.Cond
	faults  faults
	dropped int
	// links ends when the open connections are cut.
	links context.Context
	cut   context.CancelFunc
}

type faults struct {
	drop   int
	delay  time.Duration
	hung   bool
	refuse bool
	// strand is set until a request has come, and stranded from then on.
	strand, stranded bool
}

// StartProxy listens on loopback for connections to target, a host and port.
func StartProxy(target string) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := newProxy(listener)
	go accept(listener, func(client net.Conn) { p.serve(client, target) })
	return p, nil
}

func newProxy(listener net.Listener) *Proxy {
	p := &Proxy{listener: listener}
	p.changed = sync.NewCond(&p.mu)
	p.links, p.cut = context.WithCancel(context.Background())
	return p
}

func accept(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go serve(conn)
	}
}

// Addr is the host and port to dial in place of the target.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// URL is Addr as a redis:// URL.
func (p *Proxy) URL() string { return "redis://" + p.Addr() }

// DropReplies closes the connection in place of each of the next n replies, so after the target has acted.
func (p *Proxy) DropReplies(n int) { p.change(func() { p.faults.drop = n }) }

// Dropped counts the replies dropped so far.
func (p *Proxy) Dropped() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.dropped
}

// DelayReplies holds each reply back for a time. Requests pass at once.
func (p *Proxy) DelayReplies(delay time.Duration) { p.change(func() { p.faults.delay = delay }) }

// Hang accepts connections and passes nothing either way. Heal delivers what was held back,
// even the requests of a client that has given up.
func (p *Proxy) Hang() { p.change(func() { p.faults.hung = true }) }

// StrandRequest closes the client's connection in place of passing on its next request. Heal delivers that request.
func (p *Proxy) StrandRequest() { p.change(func() { p.faults.strand = true }) }

// Cut closes the connections that are open, with whatever was held back on them. New ones work.
func (p *Proxy) Cut() {
	p.change(func() {
		p.cut()
		p.links, p.cut = context.WithCancel(context.Background())
	})
}

// Refuse cuts every connection, and each new one until Heal.
func (p *Proxy) Refuse() {
	p.change(func() { p.faults.refuse = true })
	p.Cut()
}

// Heal ends every fault.
func (p *Proxy) Heal() { p.change(func() { p.faults = faults{} }) }

// Stop closes the listener and all connections.
func (p *Proxy) Stop() {
	p.listener.Close()
	p.Refuse()
}

func (p *Proxy) change(edit func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit()
	p.changed.Broadcast()
}

func (p *Proxy) serve(client net.Conn, target string) {
	defer client.Close()
	p.mu.Lock()
	links, refuse := p.links, p.faults.refuse
	p.mu.Unlock()
	if refuse {
		return
	}
	server, err := new(net.Dialer).DialContext(links, "tcp", target)
	if err != nil {
		return
	}
	link, end := context.WithCancel(links)
	go func() { defer end(); p.pump(link, server, client, false) }()
	go func() { defer end(); p.pump(link, client, server, true) }()
	<-link.Done()
	server.Close()
}

func (p *Proxy) pump(link context.Context, to, from net.Conn, replies bool) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil || !p.admit(link, replies) {
			return
		}
		if !replies {
			p.strandIfAsked(link, from)
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (p *Proxy) strandIfAsked(link context.Context, client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.faults.strand {
		return
	}
	p.faults.strand, p.faults.stranded = false, true
	client.Close()
	for p.faults.stranded && link.Err() == nil {
		p.changed.Wait()
	}
}

// admit waits out a hang or a delay, and reports whether the bytes just read may pass.
func (p *Proxy) admit(link context.Context, reply bool) bool {
	p.mu.Lock()
	for p.faults.hung && link.Err() == nil {
		p.changed.Wait()
	}
	drop, delay := reply && p.faults.drop > 0, p.faults.delay
	if drop {
		p.faults.drop--
		p.dropped++
	}
	p.mu.Unlock()
	if reply && !drop {
		time.Sleep(delay)
	}
	return !drop && link.Err() == nil
}
