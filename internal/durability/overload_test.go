package durability

import (
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	"flashsale.dev/operator/internal/client"
	"flashsale.dev/operator/internal/testbed"
)

func atOnce(n int, do func(i int) error) []error {
	errs := make([]error, n)
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { errs[i] = do(i) })
	}
	running.Wait()
	return errs
}

// stampede has buyers from 1 on try at once, and sends their answers when all are in.
func (s *shop) stampede(buyers int) <-chan []error {
	answers := make(chan []error, 1)
	go func() { answers <- atOnce(buyers, func(i int) error { _, err := s.try(1 + i); return err }) }()
	return answers
}

func wantRetryAfter(t *testing.T, err error) {
	t.Helper()
	if answer, ok := errors.AsType[*client.Error](err); !ok || !isPassing(err) || answer.Status != http.StatusServiceUnavailable || answer.RetryAfter == 0 {
		t.Fatalf("got %v, want a 503 with Retry-After", err)
	}
}

// behindProxy starts a sale, and an endpoint that has sold once and reaches Redis through a proxy.
func behindProxy(t *testing.T, args ...string) (*shop, *testbed.Operator, *testbed.Proxy) {
	t.Helper()
	redis := startStandalone(t)
	proxy, err := testbed.StartProxy(redis.Addr())
	must(t, err)
	t.Cleanup(proxy.Stop)
	endpoint := startOperator(t, proxy.URL(), append(args, "--role=endpoint")...)
	s := openShop(t, startOperator(t, redis.URL(), "--role=controller")).through(endpoint)
	s.HTTP = ownConnections(t)
	s.sell(0, 0)
	return s, endpoint, proxy
}

func ownConnections(t *testing.T) *http.Client {
	own := &http.Client{Transport: client.NewTransport(), Timeout: testbed.Patience}
	t.Cleanup(own.CloseIdleConnections)
	return own
}

func TestAStampedeOnAHungRedisIsAnsweredAndBuysNothingLater(t *testing.T) {
	s, endpoint, proxy := behindProxy(t)
	const buyers, mostQueued = 9000, 8192
	proxy.Hang()
	answers := s.stampede(buyers)
	for len(answers) == 0 {
		if n, err := queued(endpoint); n > mostQueued || err != nil {
			t.Fatalf("%d purchases are waiting: %v", n, err)
		}
		time.Sleep(50 * time.Millisecond)
	}
	for _, err := range <-answers {
		wantRetryAfter(t, err)
	}
	must(t, testbed.Serves(endpoint.HealthURL()+"/healthz")())
	// Redis now gets the calls that were held back.
	proxy.Heal()
	s.sell(buyers+1, buyers+1)
	if orders := s.orders(); len(orders) != 2 {
		t.Errorf("there are %d orders, want the 2 that were acknowledged", len(orders))
	}
}

func TestAConnectionPastTheCapGetsA503AndThoseWithinItKeepBuying(t *testing.T) {
	s, endpoint, _ := behindProxy(t, "--max-connections=2")
	second, third := s.through(endpoint), s.through(endpoint)
	second.HTTP, third.HTTP = ownConnections(t), ownConnections(t)
	second.sell(1, 1)
	_, err := third.try(2)
	wantRetryAfter(t, err)
	s.sell(3, 3)
	second.HTTP.CloseIdleConnections()
	if receipt := third.sell(2, 2)[0]; receipt.Replayed() {
		t.Error("the refused attempt had bought")
	}
}

var queueDepth = regexp.MustCompile(`(?m)^flashsale_queue_depth (\d+)`)

func queued(endpoint *testbed.Operator) (int, error) {
	response, err := http.Get(endpoint.MetricsURL())
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	match := queueDepth.FindSubmatch(metrics)
	if match == nil {
		return 0, errors.Join(errors.New("the metrics lack flashsale_queue_depth"), err)
	}
	return strconv.Atoi(string(match[1]))
}
