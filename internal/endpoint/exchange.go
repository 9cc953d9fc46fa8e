package endpoint

import (
	"bytes"
	"context"
	_ "embed"
	"net/http"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/go-json-experiment/json"
	"github.com/valyala/fasthttp"

	"flashsale.dev/operator/internal/auth"
	"flashsale.dev/operator/internal/board"
	"flashsale.dev/operator/internal/ledger"
	"flashsale.dev/operator/internal/sale"
)

//go:embed openapi.yaml
var openAPI []byte

// exchange is one request and its answer. Its strings share the request's memory, so nothing may keep them.
type exchange struct {
	*fasthttp.RequestCtx
	server  *Server
	name    sale.Name
	segment string
	caller  *auth.Caller

	purchase sale.Purchase
}

// An exchange that lived in its connection would hold on to the largest basket ever sent there.
var exchanges = sync.Pool{New: func() any { return new(exchange) }}

func text(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

var (
	unknownRoute       = sale.Refuse(sale.CodeUnknownRoute, "no such route; /openapi.yaml lists them")
	methodNotAllowed   = sale.Refuse(sale.CodeMethodNotAllowed, "this route does not take this method")
	tooManyConnections = sale.Refuse(sale.CodeUnavailable, "this replica has too many connections; nothing was done")
)

func (s *Server) handle(ctx *fasthttp.RequestCtx) {
	x := exchanges.Get().(*exchange) //nolint:forcetypeassert // The pool holds nothing else.
	x.RequestCtx, x.server, x.caller = ctx, s, nil
	r, err := x.dispatch()
	code := codeOK
	if err != nil {
		code = x.refuse(x.explain(err))
	}
	if s.draining.Load() {
		ctx.SetConnectionClose()
	}
	took := time.Since(ctx.Time())
	s.metrics.observe(r, code, took)
	if c, ok := ctx.Conn().(*conn); ok {
		c.yields = took > batchWait
	}
	x.RequestCtx = nil
	exchanges.Put(x)
}

func (x *exchange) dispatch() (*route, error) {
	x.allowOrigin()
	if x.ConnRequestNum() == 1 && int(x.server.http.GetOpenConnectionsCount()) > x.server.MaxConnections {
		x.SetConnectionClose()
		return &otherRoute, tooManyConnections
	}
	method, path := text(x.Method()), text(x.URI().PathOriginal())
	if method == http.MethodHead {
		method = http.MethodGet
	}
	name, rest, ok := splitPath(path)
	if !ok {
		if method != http.MethodGet || path != "/openapi.yaml" {
			return &otherRoute, unknownRoute
		}
		x.Success("application/yaml", openAPI)
		return &otherRoute, nil
	}
	r, segment := findRoute(method, rest)
	if r == nil {
		return &otherRoute, x.describe(method, methodsFor(rest))
	}
	x.name, x.segment = name, segment
	if r.needs != anyone {
		if refusal := x.authorize(r.needs); refusal != nil {
			return r, refusal
		}
	}
	if method == http.MethodGet {
		x.Response.Header.Set("Cache-Control", "no-store")
	}
	if rest != "/restore" && len(x.Request.Body()) > maxBodyBytes {
		return r, bodyTooLarge
	}
	return r, r.handle(x)
}

// describe answers a method that a path has no route for, which may be a browser's preflight.
func (x *exchange) describe(method string, allowed []string) error {
	if len(allowed) == 0 {
		return unknownRoute
	}
	header, list := &x.Response.Header, strings.Join(allowed, ", ")
	header.Set("Allow", list)
	if method != http.MethodOptions {
		return methodNotAllowed
	}
	if len(header.Peek("Access-Control-Allow-Origin")) > 0 {
		header.Set("Access-Control-Allow-Methods", list)
		header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Idempotency-Key")
		header.Set("Access-Control-Max-Age", "7200")
	}
	x.SetStatusCode(http.StatusNoContent)
	return nil
}

func (x *exchange) allowOrigin() {
	if origin := x.Request.Header.Peek("Origin"); len(origin) > 0 {
		x.Response.Header.Set("Vary", "Origin")
		if x.server.Gate.AllowsOrigin(origin) {
			x.Response.Header.SetBytesV("Access-Control-Allow-Origin", origin)
			x.Response.Header.Set("Access-Control-Expose-Headers", "Retry-After")
		}
	}
}

var (
	noCredential   = sale.Refuse(sale.CodeUnauthorized, "send an API key or a buyer token as Authorization: Bearer <credential>")
	otherNamespace = sale.Refuse(sale.CodeForbidden, "this credential is not for this namespace")
	needsKey       = sale.Refuse(sale.CodeForbidden, "this route needs an API key")
	needsAdmin     = sale.Refuse(sale.CodeForbidden, "this route needs an API key with admin: true")
)

func (s *Server) identify(header *fasthttp.RequestHeader, namespace string) (*auth.Caller, *sale.Refusal) {
	const scheme = "Bearer "
	value := header.Peek("Authorization")
	if len(value) < len(scheme) || !strings.EqualFold(text(value[:len(scheme)]), scheme) {
		return nil, noCredential
	}
	caller, err := s.Gate.Identify(bytes.TrimSpace(value[len(scheme):]), namespace)
	if err != nil {
		return nil, &sale.Refusal{Code: sale.CodeUnauthorized, Detail: err.Error()}
	}
	return caller, nil
}

func (x *exchange) authorize(needs auth.Role) (refusal *sale.Refusal) {
	switch x.caller, refusal = x.server.identify(&x.Request.Header, x.name.Namespace); {
	case refusal != nil:
		return refusal
	case !x.caller.Reaches(x.name.Namespace):
		return otherNamespace
	case needs == auth.Admin && x.caller.Role != auth.Admin:
		return needsAdmin
	case needs == auth.Server && x.caller.Role == auth.Buyer:
		return needsKey
	}
	return nil
}

// work is the context of a request's calls to the ledger, which bounds them itself. They must outlive a drain.
var work = context.Background()

func (x *exchange) book() (*ledger.Book, error) { return x.server.Store.Find(work, x.name) }

// send neither copies the body nor reuses its memory, so it suits large and shared ones.
func (x *exchange) send(body []byte) {
	x.SetContentType("application/json")
	x.Response.SetBodyRaw(body)
}

// buffer lends out the response's own memory for a body, until sendBuffer.
func (x *exchange) buffer() []byte { return x.Response.SwapBody(nil)[:0] }

func (x *exchange) sendBuffer(body []byte) {
	x.SetContentType("application/json")
	x.Response.SwapBody(body)
}

// sendValue sends a value from the ledger, unless getting it failed.
func (x *exchange) sendValue(value any, err error) error {
	if err != nil {
		return err
	}
	x.SetContentType("application/json")
	return json.MarshalWrite(x.RequestCtx, value, json.Deterministic(true))
}

func (x *exchange) showBoard() error {
	x.Response.Header.Set("Content-Security-Policy", board.ContentSecurityPolicy)
	x.Response.Header.Set("X-Content-Type-Options", "nosniff")
	x.Success("text/html; charset=utf-8", board.Page)
	return nil
}
