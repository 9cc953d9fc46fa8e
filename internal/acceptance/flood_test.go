package acceptance

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
)

func metric(t *testing.T, operator *testbed.Operator, name string) float64 {
	t.Helper()
	_, rest, _ := strings.Cut(string(send(t, http.MethodGet, operator.MetricsURL(), "").body), "\n"+name+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	must(t, err)
	return value
}

func TestFloodsOfNamesTokensAndBuyersLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	const size = 5000
	in := install(t, &installation{})
	s := in.open(t, stock(0), always, "rateLimit: {perBuyer: 5}")
	profiles, err := testbed.FreeAddr()
	must(t, err)
	endpoint := in.extraEndpoint(t, in.redis.URL(), "--pprof-bind-address="+profiles)
	s.endpoint = endpoint.URL()

	// kept counts objects and not bytes, which vary with the number of open connections.
	kept := func() (objects float64, redisKeys string) {
		for range 2 { // Pools empty at the second collection.
			send(t, http.MethodGet, "http://"+profiles+"/debug/pprof/heap?gc=1", "").want("200")
		}
		redisKeys, err := in.redis.Do("DBSIZE")
		must(t, err)
		return metric(t, endpoint, "go_memstats_heap_objects"), redisKeys
	}
	flood := func(n int) {
		for outcome, request := range map[string]func(int) answer{
			"404 unknown_sale":  func(int) answer { other := s; other.name = unique("missing"); return other.buy("u1", "k") },
			"401 unauthorized":  func(int) answer { return s.as(sign(claims(unique("u")), "not-the-secret")).buy("", "k") },
			"409 sold_out gone": func(int) answer { return s.buy(unique("u"), "k") },
			"404 unknown_good":  func(int) answer { return s.submit("k", basket(unique("u"), unique("good"), 1)) },
		} {
			same(t, "outcomes", tally(crowd(n, request)), outcomes{outcome: n})
		}
	}

	flood(size / 5)
	objectsBefore, keysBefore := kept()
	flood(size)
	objects, keys := kept()
	if objects-objectsBefore >= size {
		t.Errorf("floods of %d each left %.0f more objects on the heap", size, objects-objectsBefore)
	}
	same(t, "keys in Redis", keys, keysBefore)
}

func TestLongPollsTakeNoRedisConnectionsFromPurchases(t *testing.T) {
	t.Parallel()
	const pollers = 300
	in := install(t, &installation{})
	s := in.open(t, stock(100), always)
	other := in.open(t, stock(100), always)
	cursor := s.events("").Cursor
	polls := make(chan answer, pollers)
	for range pollers {
		go func() { polls <- s.get("/events?limit=1&wait=60&cursor=" + cursor) }()
	}
	testbed.Eventually(t, func() error {
		if running := metric(t, in.endpoints[0], "go_goroutines"); running < pollers {
			return fmt.Errorf("only %.0f goroutines are running", running)
		}
		return nil
	})

	other.sell(20)
	s.submit("k", basket("u1", "a", 2)).want("409 limit_reached")
	clients, err := in.redis.Info("connected_clients")
	must(t, err)
	if n, _ := strconv.Atoi(clients); n > pollers/10 || len(polls) > 0 {
		t.Errorf("%d polls have returned early, and Redis has %s clients", len(polls), clients)
	}
	order := s.sell(1)[0]
	for range pollers {
		if page := decode[sale.EventPage]((<-polls).want("200")); len(page.Events) != 1 || page.Events[0].Order.ID != order.ID {
			t.Fatalf("a poll got %+v", page)
		}
	}
}
