package ledger

import (
	"os"
	"sync"
)

// poller tells when Go has next looked at its sockets. Go does that only once no goroutine is ready to run, so
// yielding does not bring it about. A byte in a pipe is found by the same look as the requests that came before it.
type poller struct {
	pipe *os.File

	mu     sync.Mutex
	polled chan struct{}
}

func startPoller() (*poller, error) {
	from, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &poller{pipe: to}
	go p.listen(from)
	return p, nil
}

func (p *poller) listen(from *os.File) {
	defer func() { _ = from.Close() }()
	for found := []byte{0}; ; {
		if _, err := from.Read(found); err != nil {
			return
		}
		p.mu.Lock()
		p.release()
		p.mu.Unlock()
	}
}

// next returns a channel that is closed after the next look.
func (p *poller) next() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.polled != nil {
		return p.polled
	}
	polled := make(chan struct{})
	p.polled = polled
	if _, err := p.pipe.WriteString("."); err != nil {
		p.release()
	}
	return polled
}

func (p *poller) release() {
	close(p.polled)
	p.polled = nil
}

func (p *poller) stop() error { return p.pipe.Close() }
