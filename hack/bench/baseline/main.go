// Baseline serves the Go designs that the benchmark compares FlashSale with.
//
// Each gets the same request as FlashSale but does as little with it as it can: it takes the Idempotency-Key
// header for the buyer, parses no body, checks no credential and counts no metric.
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"log"
	"net"
	"net/http"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/valyala/fasthttp"
)

const (
	buyers, stock, orders = "buyers", "stock", "orders"
	good                  = "hot"
	buyerHeader           = "Idempotency-Key"
)

type answer struct {
	status int
	body   string
}

var (
	soldOut = answer{http.StatusConflict, "sold out"}
	repeat  = answer{http.StatusConflict, "one each"}
	busy    = answer{http.StatusConflict, "try again"}
)

func failed(err error) answer { return answer{http.StatusServiceUnavailable, err.Error()} }

type shop func(buyer string) answer

func main() {
	design := flag.String("design", "", "plain, tuned, watch, watch-once or fixed")
	listen := flag.String("listen", "", "host and port to serve on")
	addr := flag.String("redis", "", "host and port of Redis")
	sha := flag.String("script", "", "SHA-1 of buy.lua, which Redis has loaded")
	flag.Parse()
	// With so small a heap, the default would collect many times a second.
	debug.SetGCPercent(800)

	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		log.Fatal(err)
	}

	switch *design {
	case "plain":
		// A connection for each caller lets Redis answer many of them in one pass of its event loop.
		log.Fatal(serveNetHTTP(listener, scripted(redis.NewClient(&redis.Options{Addr: *addr, PoolSize: 256}), *sha)))
	case "tuned":
		options := redis.DefaultBlockingAutoPipelineOptions()
		// A moment's delay fills the pipelines, which is worth a third more orders.
		options.MaxFlushDelay = 20 * time.Microsecond
		pipeliner, err := redis.NewClient(&redis.Options{Addr: *addr}).AutoPipelineWithOptions(options)
		if err != nil {
			log.Fatal(err)
		}
		log.Fatal(serveFastHTTP(yieldingListener{listener}, withSoldOutFlag(scripted(pipeliner, *sha))))
	case "watch", "watch-once":
		// Each further connection is a further rival, so the small default pool suits this design.
		log.Fatal(serveNetHTTP(listener, optimistic(redis.NewClient(&redis.Options{Addr: *addr}), *design == "watch")))
	case "fixed":
		log.Fatal(serveFastHTTP(listener, func(string) answer { return soldOut }))
	}
	log.Fatalf("unknown -design %q", *design)
}

func scripted(client redis.Scripter, sha string) shop {
	keys := []string{buyers, stock, orders}
	return func(buyer string) answer {
		reply, err := client.EvalSha(context.Background(), sha, keys, buyer, good).Result()
		if id, ok := reply.(string); ok {
			return answer{http.StatusCreated, id}
		}
		switch {
		case err != nil:
			return failed(err)
		case reply == int64(0):
			return soldOut
		}
		return repeat
	}
}

func withSoldOutFlag(buy shop) shop {
	var gone atomic.Bool
	return func(buyer string) answer {
		if gone.Load() {
			return soldOut
		}
		result := buy(buyer)
		if result == soldOut {
			gone.Store(true)
		}
		return result
	}
}

// optimistic takes two round trips an attempt, where go-redis's own Watch takes four.
func optimistic(client *redis.Client, retry bool) shop {
	ctx := context.Background()
	conns := make(chan *redis.Conn, client.Options().PoolSize)
	for range cap(conns) {
		conns <- client.Conn()
	}
	return func(buyer string) answer {
		conn := <-conns
		defer func() { conns <- conn }()
		for {
			if result := attempt(ctx, conn, buyer); result != busy || !retry {
				return result
			}
		}
	}
}

func attempt(ctx context.Context, conn *redis.Conn, buyer string) answer {
	read := conn.Pipeline()
	read.Do(ctx, "UNWATCH")
	read.Do(ctx, "WATCH", stock)
	left, bought := read.HGet(ctx, stock, good), read.SIsMember(ctx, buyers, buyer)
	_, err := read.Exec(ctx)
	switch {
	case err != nil:
		return failed(err)
	case left.Val() == "0":
		return soldOut
	case bought.Val():
		return repeat
	}
	write := conn.TxPipeline()
	write.SAdd(ctx, buyers, buyer)
	write.HIncrBy(ctx, stock, good, -1)
	id := write.XAdd(ctx, &redis.XAddArgs{Stream: orders, Values: []string{"buyer", buyer, "good", good}})
	switch _, err := write.Exec(ctx); {
	case errors.Is(err, redis.TxFailedErr):
		return busy
	case err != nil:
		return failed(err)
	}
	return answer{http.StatusCreated, id.Val()}
}

func serveNetHTTP(listener net.Listener, buy shop) error {
	// Naming the type saves net/http from sniffing it.
	plainText := []string{"text/plain"}
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		result := buy(r.Header.Get(buyerHeader))
		w.Header()["Content-Type"] = plainText
		w.WriteHeader(result.status)
		_, _ = io.WriteString(w, result.body)
	}))
}

func serveFastHTTP(listener net.Listener, buy shop) error {
	server := fasthttp.Server{NoDefaultServerHeader: true, Handler: func(ctx *fasthttp.RequestCtx) {
		result := buy(string(ctx.Request.Header.Peek(buyerHeader)))
		ctx.SetStatusCode(result.status)
		ctx.SetBodyString(result.body)
	}}
	return server.Serve(listener)
}

// A yieldingConn lets others go first before it reads, as FlashSale's do, which spares reads that find nothing.
type (
	yieldingConn     struct{ net.Conn }
	yieldingListener struct{ net.Listener }
)

func (c yieldingConn) Read(into []byte) (int, error) {
	runtime.Gosched()
	return c.Conn.Read(into)
}

func (l yieldingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return yieldingConn{conn}, err
}
