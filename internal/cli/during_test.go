package cli_test

import (
	"os/exec"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"flashsale.dev/operator/internal/client"
	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
)

func TestStatusShowsGoodsRefusalsLagAndTheCountdown(t *testing.T) {
	end := time.Now().Add(49*time.Hour + 30*time.Minute).UTC().Format(time.RFC3339)
	s := newShop(t, `goods: [{id: 球鞋, stock: 4}, {id: b, stock: 0}], hold: 10m, windows: [{start: "2020-01-01T00:00:00Z", end: "`+end+`"}]`)
	s.buy(purchase("u1", "球鞋"), sale.Confirm)
	s.buy(purchase("u2", "球鞋"))
	run(t, "buy", s.name, "--good", "b").exits(1, "sold_out")
	page, err := s.EventPage(t.Context(), client.EventQuery{Limit: 1})
	must(t, err)
	must(t, s.Ack(t.Context(), "orders\x1b[2Jdb", page.Cursor))
	s.awaitReport("a refusal", func(r sale.Report) bool { return r.Refused[sale.CodeSoldOut] == 1 })

	run(t, "status", "fs/"+s.name).exits(0, "default/"+s.name+" is Open in round 1; closes in 2d1h",
		"█████▒▒▒▒▒·········· 4 1 1 2 球鞋", "sold_out 1", `2 "orders\x1b[2Jdb"`)
	if got := decoded[sale.Report](run(t, "status", s.name, "-o", "json").exits(0)); got.Counts != s.counts() {
		t.Errorf("counts in JSON: %+v", got.Counts)
	}
	run(t, "status", s.name, "-o", "yaml").exits(0, "phase: Open", "lag: 2")
}

func TestAScheduledSaleShowsWhenItOpens(t *testing.T) {
	s := newShop(t, oneGood+`windows: [{start: "2099-03-01T10:00:00+08:00"}]`)
	run(t, "status", s.name).exits(0, "is Scheduled", "opens in", "Sun 2099-03-01 02:00:00 +00:00")
	run(t, "buy", s.name).exits(1, "not_open", "opens at Sun 2099-03-01 02:00:00")
}

func TestStatusOfAPublicSaleNeedsNoKeyAndNoKubeconfig(t *testing.T) {
	s := newShop(t, oneGood+"public: true, "+open)
	cmd := command(t, "status", s.name, "--endpoint", stack.Operator.URL())
	cmd.Env = append(cmd.Env, "KUBECONFIG="+t.TempDir()+"/none")
	start(t, cmd, "")().exits(0, "10 0 0 10 a")
}

func TestBuyWithNoFlagsTakesOneUnitOfAnAvailableGood(t *testing.T) {
	s := newShop(t, "goods: [{id: a, stock: 0}, {id: b, stock: 2}], "+open)
	run(t, "buy", s.name).exits(0, "State: sold", "Bought: 1 of b", "Remaining: 1")
	run(t, "buy", s.name).exits(0, "Remaining: 0")
	run(t, "buy", s.name).exits(1, "sold_out")
	if got := s.orders(); len(got) != 2 || got[0].Metadata["source"] != "kubectl-flashsale" {
		t.Errorf("orders: %+v", got)
	}
}

func TestBuyConfirmsReplaysAndGivesBack(t *testing.T) {
	s := newShop(t, `goods: [{id: a, stock: 10, maxPerBuyer: 3}], hold: 10m, windows: [{start: "2020-01-01T00:00:00Z", audience: [vip]}]`)
	buy := func(more ...string) outcome {
		return run(t, append([]string{"buy", s.name, "--buyer", "ann", "--idempotency-key", "k", "--quantity", "3"}, more...)...)
	}
	buy().exits(1, "not_eligible")
	if got := decoded[client.Receipt](buy("--group", "vip", "--confirm", "-o", "json").exits(0)); got.State != sale.Sold || s.counts().Sold != 3 {
		t.Errorf("bought %+v", got)
	}
	buy("--give-back").exits(0, "State: refunded", "nothing more was bought")
	run(t, "buy", s.name, "--group", "vip", "--give-back").exits(0, "State: released")
	if got := s.counts().Remaining; got != 10 {
		t.Errorf("%d remain, want 10", got)
	}
}

func TestPauseStopsOrdersUntilResume(t *testing.T) {
	s := newShop(t, oneGood+open)
	run(t, "pause", s.name, "--key", stack.Auth.Key).exits(3, "forbidden")
	run(t, "pause", s.name).exits(0, "paused")
	s.apply(oneGood + "keepRefused: 1, " + open)
	run(t, "buy", s.name).exits(1, "paused")
	run(t, "resume", s.name).exits(0, "resumed")
	run(t, "buy", s.name).exits(0)
}

func TestResumeSaysWhenTheSpecKeepsASalePaused(t *testing.T) {
	s := newShop(t, oneGood+"paused: true, "+open)
	run(t, "resume", s.name).exits(1, "still paused by spec.paused")
}

// watch runs status --watch, and returns a function that reads frames until one has sold so many units.
func watch(t *testing.T, cmd *exec.Cmd) (awaitSold func(int64)) {
	t.Helper()
	cmd.Args = append(cmd.Args, "--watch", "-o", "json")
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	limit := time.AfterFunc(testbed.Patience, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() { limit.Stop(); _ = cmd.Wait() })
	frames := jsontext.NewDecoder(stdout)
	return func(sold int64) {
		t.Helper()
		for {
			var frame sale.Report
			if must(t, json.UnmarshalDecode(frames, &frame)); frame.Sold == sold {
				return
			}
		}
	}
}

func TestStatusWatchFollowsTheSale(t *testing.T) {
	s := newShop(t, oneGood+open)
	awaitSold := watch(t, direct(t, "status", s.name))
	awaitSold(0)
	s.fill(3, nil)
	awaitSold(3)
}
