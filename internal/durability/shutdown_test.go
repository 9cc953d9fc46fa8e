package durability

import (
	"errors"
	"fmt"
	"syscall"
	"testing"

	"flashsale.dev/operator/internal/client"
	"flashsale.dev/operator/internal/testbed"
)

func terminate(t *testing.T, endpoint *testbed.Operator) {
	t.Helper()
	endpoint.Signal(syscall.SIGTERM)
	testbed.Eventually(t, func() error {
		if testbed.Serves(endpoint.HealthURL()+"/readyz")() == nil {
			return errors.New("it is still ready")
		}
		return nil
	})
}

func TestSIGTERMAnswersEveryRequestThatWasTaken(t *testing.T) {
	const buyers = 30
	s, endpoint, proxy := behindProxy(t)
	page, err := s.EventPage(t.Context(), client.EventQuery{})
	must(t, err)
	proxy.Hang()
	answers := s.stampede(buyers)
	testbed.Eventually(t, func() error {
		if n, err := queued(endpoint); n < buyers {
			return errors.Join(fmt.Errorf("%d purchases are waiting", n), err)
		}
		return nil
	})
	terminate(t, endpoint)
	proxy.Heal()

	sold := 0
	for _, err := range <-answers {
		if err == nil {
			sold++
		} else {
			wantRetryAfter(t, err)
		}
	}
	must(t, endpoint.Wait(), endpoint.Restart())
	if page, err = s.EventPage(t.Context(), client.EventQuery{Cursor: page.Cursor}); err != nil || len(page.Events) < sold || sold == 0 {
		t.Errorf("%d buyers were sold a ticket, and the feed has %d: %v", sold, len(page.Events), err)
	}
}

func TestAnEndpointKeepsSellingThroughItsShutdownDelay(t *testing.T) {
	s, endpoint, _ := behindProxy(t, "--shutdown-delay=10m")
	terminate(t, endpoint)
	s.sell(1, 3)
}
