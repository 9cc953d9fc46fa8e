// Package endpoint serves the HTTP API. It knows nothing of Kubernetes.
package endpoint

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"

	"flashsale.dev/operator/internal/auth"
	"flashsale.dev/operator/internal/ledger"
	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/throttle"
)

const (
	maxHeaderBytes  = 16 << 10
	maxBodyBytes    = 64 << 10
	maxRestoreBytes = 1 << 20

	drainTimeout = 15 * time.Second
)

// Options are what a Server needs.
type Options struct {
	Store          *ledger.Store
	Gate           *auth.Gate
	Metrics        prometheus.Registerer
	Log            logr.Logger
	MaxConnections int
	// ShutdownDelay is how long to keep serving once told to stop, while load balancers catch up.
	ShutdownDelay time.Duration
}

// Server is the purchase endpoint.
type Server struct {
	Options
	http     *fasthttp.Server
	throttle *throttle.Throttle
	metrics  *metrics
	reaper   reaper
	// polls ends when long polls must return, which is as soon as the server is told to stop.
	polls       context.Context
	draining    atomic.Bool
	lastProblem atomic.Pointer[problem]
}

// Serve answers requests on the listener until ctx ends, and then answers those that it has taken.
func Serve(ctx context.Context, listener net.Listener, o Options) error {
	s := &Server{Options: o, throttle: throttle.New(), metrics: newMetrics(o), polls: ctx}
	s.http = &fasthttp.Server{
		Handler: s.handle, ErrorHandler: s.handleUnreadable, HeaderReceived: s.allowRestore,
		ReadBufferSize: maxHeaderBytes, MaxRequestBodySize: maxBodyBytes,
		ConnState: s.reaper.note,
		// A crowd's connections share buffers, and one that is idle holds none.
		ReduceMemoryUsage: true,
		// The spare connections are for saying 503 properly to those past the cap.
		Concurrency:           o.MaxConnections + max(o.MaxConnections/4, 256),
		NoDefaultServerHeader: true, DisablePreParseMultipartForm: true,
		// fasthttp would otherwise quote requests, and so credentials, in its errors.
		SecureErrorLogMessage: true, Logger: serverLog{o.Log},
	}
	stopped := make(chan error, 1)
	go func() { stopped <- s.http.Serve(connListener{listener}) }()
	done := make(chan struct{})
	defer close(done)
	go s.reaper.run(done)
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	s.draining.Store(true)
	time.Sleep(o.ShutdownDelay)
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	return s.http.ShutdownWithContext(drain)
}

// serverLog leaves out the arguments of fasthttp's messages, which can hold bytes of a request.
type serverLog struct{ logr.Logger }

func (l serverLog) Printf(format string, _ ...any) { l.V(1).Info(format) }

// allowRestore reads a larger body for an administrator only.
func (s *Server) allowRestore(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
	if length := header.ContentLength(); length > maxBodyBytes || length == chunked {
		if caller, _ := s.identify(header, ""); caller != nil && caller.Role == auth.Admin {
			return fasthttp.RequestConfig{MaxRequestBodySize: maxRestoreBytes}
		}
	}
	return fasthttp.RequestConfig{MaxRequestBodySize: maxBodyBytes}
}

// chunked is fasthttp's length for a body that does not state one.
const chunked = -1

var (
	bodyTooLarge    = sale.Refuse(sale.CodeTooLarge, "body: the limit is 64 KiB, or 1 MiB for a restore")
	headersTooLarge = sale.Refuse(sale.CodeTooLarge, "headers: the limit is 16 KiB")
	unreadable      = sale.Refuse(sale.CodeInvalidRequest, "the request is not complete, valid HTTP")
)

func (s *Server) handleUnreadable(ctx *fasthttp.RequestCtx, err error) {
	x := &exchange{RequestCtx: ctx, server: s}
	refusal := unreadable
	if _, ok := errors.AsType[*fasthttp.ErrSmallBuffer](err); ok {
		refusal = headersTooLarge
	} else if errors.Is(err, fasthttp.ErrBodyTooLarge) {
		refusal = bodyTooLarge
		x.allowOrigin()
		if name, _, ok := splitPath(text(ctx.URI().PathOriginal())); ok {
			x.name = name
			if denied := x.authorize(auth.Buyer); denied != nil {
				refusal = denied
			}
		}
	}
	if refusal != unreadable {
		// Closing with input unread resets the connection, and the caller would never see the answer.
		_ = ctx.Conn().SetReadDeadline(time.Now().Add(100 * time.Millisecond))
		_, _ = io.CopyN(io.Discard, ctx.Conn(), 32<<20)
	}
	s.metrics.observe(&otherRoute, x.refuse(refusal), 0)
}
