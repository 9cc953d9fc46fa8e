package endpoint

import (
	"bufio"
	"errors"
	"net"
	"runtime"
	"sync/atomic"
	"time"
)

// conn is a caller's connection.
type conn struct {
	net.Conn
	// fasthttp awaits a request by reading one byte, which without this would cost a system call of its own.
	input *bufio.Reader
	// deadline is on the reaper's clock.
	deadline atomic.Int64
	// yields says that the last answer was one of a large batch.
	yields bool
}

const (
	// usualRequestBytes holds a purchase with a buyer token.
	usualRequestBytes = 1536
	// batchWait is how long a request must have waited to have been in a large batch.
	batchWait = 250 * time.Microsecond
)

// Read lets the rest of a batch be answered first. By then a busy caller's next request has come, which spares a read
// that finds nothing and a sleep. Requests that never wait must not yield: Go would stop looking at other sockets.
func (c *conn) Read(into []byte) (int, error) {
	if c.yields {
		c.yields = false
		runtime.Gosched()
	}
	return c.input.Read(into)
}

type connListener struct{ net.Listener }

func (l connListener) Accept() (net.Conn, error) {
	for {
		switch accepted, err := l.Listener.Accept(); {
		case err == nil:
			return &conn{Conn: accepted, input: bufio.NewReaderSize(accepted, usualRequestBytes)}, nil
		case errors.Is(err, net.ErrClosed):
			return nil, err
		}
		// fasthttp would stop serving for good on running out of file descriptors.
		time.Sleep(50 * time.Millisecond)
	}
}
