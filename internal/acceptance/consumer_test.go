package acceptance

import (
	"context"
	"net/http"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
)

func TestTheExampleConsumerCopiesTheFeedExactlyOnceAcrossItsCrashes(t *testing.T) {
	t.Parallel()
	const buyers = 200
	s := shared.open(t, stock(buyers), always, "hold: 10m")
	wantStates, wantShipments := map[string]any{}, map[string]any{}
	for i, order := range s.sell(buyers) {
		action := []string{"confirm", "release"}[i%2]
		state := s.settle(order, action).order().State
		if wantStates[order.ID] = string(state); state == sale.Sold {
			wantShipments[order.ID] = 1.0
		}
	}
	database := filepath.Join(t.TempDir(), "shop.db")

	// consume runs the example until it has made so many requests, and kills it just before or after the last takes effect.
	consume := func(requests int32, takesEffect bool) {
		ctx, kill := context.WithTimeout(t.Context(), testbed.Patience)
		defer kill()
		var seen atomic.Int32
		proxy := shared.front(t, func(*http.Response) {
			if seen.Load() >= requests {
				kill()
			}
		})
		s := s
		s.endpoint = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if n := seen.Add(1); n < requests || n == requests && takesEffect {
				proxy.ServeHTTP(w, r)
			} else {
				kill()
			}
		}))
		consumer := exec.CommandContext(ctx, "python3", testbed.Path("docs", "examples", "consumer.py"), s.base(), database)
		consumer.Env = append(testbed.Environ(), "FLASHSALE_KEY="+s.credential)
		if out, err := consumer.CombinedOutput(); seen.Load() < requests {
			t.Fatalf("the consumer stopped by itself: %v\n%s", err, out)
		}
	}
	lags := func(events int64) {
		t.Helper()
		same(t, "consumers", decode[sale.ConsumerPage](s.get("/consumers")).Consumers, []sale.Consumer{{Name: "shop-db", Lag: events}})
	}

	// The feed is four pages, each a read and an acknowledgement.
	consume(1, true)
	consume(2, false)
	lags(400)
	consume(2, true)
	lags(300)
	consume(4, false)
	lags(200)
	consume(4, true)
	lags(0)

	query := func(pairs string) (rows map[string]any) {
		out, err := exec.CommandContext(t.Context(), "python3", "-c",
			"import json, sqlite3, sys; print(json.dumps(dict(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]))))", database, pairs).Output()
		must(t, err)
		must(t, json.Unmarshal(out, &rows))
		return rows
	}
	same(t, "states", query("SELECT id, state FROM orders"), wantStates)
	same(t, "shipments", query("SELECT order_id, count(*) FROM shipments GROUP BY 1"), wantShipments)
}

func TestANamedConsumerResumesFromItsLastAcknowledgement(t *testing.T) {
	t.Parallel()
	s := shared.open(t, stock(5), always)
	s.sell(3)
	all := s.events("")
	first := s.events("consumer=warehouse&limit=1")
	same(t, "events before an acknowledgement", s.events("consumer=warehouse").Events, all.Events)
	s.acknowledge("warehouse", first.Cursor).want("200")
	same(t, "events after it", s.via(1).events("consumer=warehouse").Events, all.Events[1:])
	same(t, "another consumer's events", s.events("consumer=mail").Events, all.Events)

	s.acknowledge("warehouse", all.Cursor).want("200")
	s.acknowledge("warehouse", first.Cursor).want("200")
	start := time.Now()
	same(t, "the page after a late acknowledgement", s.events("consumer=warehouse&wait=1"), sale.EventPage{Events: []sale.Event{}, Cursor: all.Cursor})
	if waited := time.Since(start); waited < time.Second {
		t.Errorf("the poll returned after %s", waited)
	}
	same(t, "consumers", decode[sale.ConsumerPage](s.get("/consumers")).Consumers, []sale.Consumer{{Name: "mail", Lag: 3}, {Name: "warehouse"}})
}

func TestRetentionWaitsForEveryNamedConsumer(t *testing.T) {
	t.Parallel()
	s := shared.open(t, stock(5), always, "retention: 1s")
	start := s.events("consumer=warehouse").Cursor
	s.events("consumer=retired")
	old := s.sell(2)[0]
	s.enforce(stock(5), always, "retention: 1s", "resetCounter: 1")
	current := s.sell(1)[0]
	page := s.events("consumer=warehouse")
	s.acknowledge("warehouse", page.Cursor).want("200")
	time.Sleep(2 * time.Second)
	same(t, "events for the consumer that lags", s.events("consumer=retired").Events, page.Events)

	s.admin().call(http.MethodDelete, "/consumers/retired", "").want("200")
	s.until("404 unknown_order", func() answer { return s.get("/orders/" + old.ID) })
	s.until("410 cursor_expired", func() answer { return s.get("/events?cursor=" + start) })
	same(t, "the orders that stay", s.orders(), []sale.Order{current.Order})
	same(t, "the old round's total", decode[sale.RoundPage](s.get("/rounds?limit=1")).Rounds[0].Sold, 2)
}
