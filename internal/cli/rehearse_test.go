package cli_test

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"flashsale.dev/operator/internal/cli/rehearsal"
	"flashsale.dev/operator/internal/client"
	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
)

// leftNothing checks that the copy that a rehearsal named has neither a resource nor a ledger.
func (o outcome) leftNothing() outcome {
	o.t.Helper()
	name := regexp.MustCompile(`rehearsal-\w+`).FindString(o.stderr)
	if left := kubectl(o.t, "", "get", "fs", name, "--ignore-not-found"); left != "" {
		o.t.Errorf("left %s", left)
	}
	api := client.New(stack.Operator.URL(), sale.Name{Namespace: "default", Name: name}, stack.Auth.Key)
	if _, err := api.RoundPage(o.t.Context(), client.Page{}); client.Code(err) != sale.CodeUnknownSale {
		o.t.Errorf("the ledger of %s answers %v", name, err)
	}
	return o
}

func TestRehearsalSellsOutACopyAndLeavesTheRealSaleAlone(t *testing.T) {
	s := newShop(t, `goods: [{id: a, stock: 10}, {id: b, stock: 5}], hold: 10m, paused: true, windows: [{start: "2099-01-01T00:00:00Z"}]`)
	got := decoded[rehearsal.Result](run(t, "rehearse", s.name, "--buyers", "300", "-o", "json").exits(0).leftNothing())
	if !got.Passed || got.Round.Sold != 15 || got.Lapsed < 3 || got.Orders != 15+got.Lapsed || got.Replays == 0 ||
		got.Refused[sale.CodeSoldOut] == 0 || got.AttemptsPerSecond == 0 || got.Latency.Median == 0 {
		t.Errorf("result: %+v", got)
	}
	s.hasOrders(nil)
}

func TestRehearsalKeepsTheCapsOfWindowsAndSchedules(t *testing.T) {
	for name, spec := range map[string]string{
		"windows": `windows: [{name: presale, start: "2099-01-01T00:00:00Z", audience: [members], maxUnits: 4, maxPerBuyer: 1},
			{name: general, start: "2099-02-01T00:00:00Z", maxUnits: 3}], maxPerBuyer: 2`,
		"a schedule": `timeZone: UTC, schedule: {cron: "0 10 * * *", duration: 1h, lifetime: {maxUnits: 7}}`,
	} {
		t.Run(name, func(t *testing.T) {
			path := file(t, manifest("unapplied", oneGood+strings.ReplaceAll(spec, "\n\t\t\t", " ")))
			run(t, "rehearse", "-f", path, "--buyers", "50").exits(0, "10 7 0 3 a", "PASS no oversell", "PASS no undersell").leftNothing()
		})
	}
}

func TestRehearsalPassesForEverySample(t *testing.T) {
	for _, sample := range []string{"sneakers", "coupons", "tickets"} {
		t.Run(sample, func(t *testing.T) {
			t.Parallel()
			run(t, "rehearse", "-f", testbed.Path("config", "samples", sample+".yaml"), "--buyers", "500", "--hold", "1s").exits(0).leftNothing()
		})
	}
}

func TestRehearsalFailsAnEndpointThatBreaksAPromise(t *testing.T) {
	path := file(t, manifest("x", oneGood+open))
	for promise, endpoint := range map[string]string{
		"no oversell": falsify(t, "/events", func(page *sale.EventPage) {
			for _, event := range page.Events {
				event.Order.ID += "-again"
				page.Events = append(page.Events, event)
			}
		}),
		"no undersell": intercept(t, func(w http.ResponseWriter, r *http.Request) bool {
			buying := r.Header.Get("Idempotency-Key") != ""
			if buying {
				http.Error(w, `{"code": "sold_out", "reason": "gone"}`, http.StatusConflict)
			}
			return buying
		}),
		"exactly once":               falsify(t, "/orders", func(page *sale.OrderPage) { page.Orders = append(page.Orders, page.Orders[0]) }),
		"no acknowledged order lost": falsify(t, "/orders", func(page *sale.OrderPage) { page.Orders = page.Orders[1:] }),
		"totals match":               falsify(t, "/rounds", func(page *sale.RoundPage) { page.Rounds[0].Goods[0].Sold++ }),
	} {
		t.Run(promise, func(t *testing.T) {
			run(t, "rehearse", "-f", path, "--buyers", "30", "--endpoint", endpoint).exits(1, "FAIL "+promise).leftNothing()
		})
	}
}

func TestAnInterruptedRehearsalErasesItsCopy(t *testing.T) {
	selling := make(chan struct{})
	begin := sync.OnceFunc(func() { close(selling) })
	endpoint := intercept(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/orders") {
			begin()
		}
		return false
	})
	cmd := direct(t, "rehearse", "-f", file(t, manifest("x", oneGood+open)), "--buyers", "1000000", "--endpoint", endpoint)
	wait := start(t, cmd, "")
	select {
	case <-selling:
	case <-time.After(testbed.Patience):
		t.Error("the rehearsal never began to sell")
	}
	must(t, cmd.Process.Signal(os.Interrupt))
	wait().exits(3, "interrupt").leftNothing()
}

func TestRehearsalDoesNotStartWhatItCouldNotFinish(t *testing.T) {
	path := file(t, manifest("x", oneGood+open))
	run(t, "rehearse", "-f", path, "--key", stack.Auth.Key).exits(3, "admin key").leftNothing()
	run(t, "rehearse", "-f", path, "--abandon", "20").exits(2, "write 0.2 for 20%")
	run(t, "rehearse", "-f", file(t, manifest("x", oneGood+`windows: [{start: "2027-03-01 10:00"}]`))).exits(1, "offset")
	run(t, "rehearse", "absent").exits(1, "default/absent")
}
