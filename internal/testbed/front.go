package testbed

import (
	"bufio"
	"bytes"
	"net"
)

// Front stands before a Redis server and parts its connections, so that a fault can strike the operator's alone,
// or those of replicas and Sentinels alone. Both arrive at Clients.Addr.
type Front struct{ Clients, Peers *Proxy }

func startFront(target string) (*Front, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	f := &Front{Clients: newProxy(listener), Peers: newProxy(listener)}
	go accept(listener, func(conn net.Conn) { f.serve(peeked{conn, bufio.NewReader(conn)}, target) })
	return f, nil
}

// serve knows go-redis by its greeting, which Redis's own programs do not use.
func (f *Front) serve(conn peeked, target string) {
	if start, _ := conn.reader.Peek(len("*2\r\n$5\r\nhello")); bytes.HasSuffix(start, []byte("hello")) {
		f.Clients.serve(conn, target)
	} else {
		f.Peers.serve(conn, target)
	}
}

func (f *Front) stop() {
	f.Clients.Stop()
	f.Peers.Stop()
}

type peeked struct {
	net.Conn
	reader *bufio.Reader
}

func (p peeked) Read(buffer []byte) (int, error) { return p.reader.Read(buffer) }
