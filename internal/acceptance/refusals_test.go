package acceptance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"flashsale.dev/operator/internal/sale"
)

// Each request here also meets every later refusal that can apply to it, so each outcome shows which comes first.
func TestAPurchaseGetsTheFirstRefusalThatApplies(t *testing.T) {
	t.Parallel()
	const members = `windows: [{start: "2020-01-01T00:00:00Z", audience: [members]}]`
	s := shared.open(t, stock(1), members)
	won := basket("u1", "a", 1, "members")
	s.submit("won", won).want("201 sold")
	hopeless := `{"buyer": "u1", "items": [{"good": "a"}, {"good": "nothing"}]}`
	asMember := strings.Replace(hopeless, "{", `{"groups": ["members"], `, 1)

	s.submit("k", basket("u2", "a", 1, "members")).want("409 sold_out gone")
	s.submit("k", won).want("409 limit_reached")
	same(t, "the good", decode[sale.Refusal](s.submit("k", asMember).want("404 unknown_good")).Good, "nothing")
	s.submit("k", hopeless).want("403 not_eligible")
	for _, gate := range []struct{ windows, paused, outcome string }{
		{past, "false", "409 ended"}, {future, "false", "409 not_open"}, {future, "true", "409 paused"},
	} {
		s.enforce(stock(1), strings.Replace(gate.windows, "{", "{audience: [members], ", 1), "paused: "+gate.paused)
		s.submit("k", hopeless).want(gate.outcome)
		s.submit("won", hopeless).want("422 key_reused")
		s.submit("won", won).want("200 sold")
	}

	missing := shared.sale(t)
	missing.submit("won", won).want("404 unknown_sale")
	for body, outcome := range map[string]string{"{": "400 invalid_request", strings.Repeat(" ", 65<<10): "413 too_large"} {
		missing.submit("won", body).want(outcome)
		missing.as(elsewhereKey).submit("won", body).want("403 forbidden")
		same(t, "the challenge", missing.as("").submit("won", body).want("401 unauthorized").header.Get("WWW-Authenticate"), "Bearer")
	}
}

func TestALostLedgerFreezesAfterTheRateLimitAndBeforeAReplay(t *testing.T) {
	t.Parallel()
	in := install(t, &installation{})
	s := in.open(t, stock(5), always, "rateLimit: {perBuyer: 1}")
	s.buy("u1", "k").want("201 sold")
	s.shows("sold=1")
	_, err := in.redis.Do("FLUSHALL")
	must(t, err)
	s.shows("phase=Frozen Ready=False Ready.reason=LedgerLost")
	s.announced("Normal Seeded", "Warning LedgerLost")

	for _, outcome := range []string{"503 frozen", "429 rate_limited"} {
		same(t, "Retry-After", s.until(outcome, func() answer { return s.buy("u1", "k") }).header.Get("Retry-After"), "1")
	}
	s.submit("k", basket("u1", "a", 0)).want("400 invalid_request")
}

func TestAShortageSaysWhatRanOut(t *testing.T) {
	t.Parallel()
	const plenty = "goods: [{id: a, stock: 100}]"
	for reason, spec := range map[string][]string{
		"gone":     {stock(3), always},
		"held":     {stock(3), always, "hold: 10m"},
		"window":   {plenty, `windows: [{name: early, start: "2020-01-01T00:00:00Z", maxUnits: 3}]`},
		"lifetime": {plenty, "timeZone: UTC", `schedule: {cron: "* * * * *", duration: 1m, lifetime: {maxUnits: 3}}`},
	} {
		t.Run(reason, func(t *testing.T) {
			s := shared.open(t, append(spec, "maxPerBuyer: 2")...)
			s.sell(2)
			s.submit("k", basket("u1", "a", 2)).want("409 insufficient_stock " + reason)
			s.sell(1)
			s.buy("u1", "k").want("409 sold_out " + reason)
		})
	}
}

func TestABasketIsAllOrNothingAndItsLinesAddUp(t *testing.T) {
	t.Parallel()
	s := shared.open(t, "goods: [{id: a, stock: 5}, {id: b, stock: 1}]", always, "maxPerBuyer: 4")
	short := s.submit("k", `{"buyer": "u1", "items": [{"good": "a"}, {"good": "b"}, {"good": "b"}]}`).want("409 insufficient_stock gone")
	same(t, "the good that is short", decode[sale.Refusal](short).Good, "b")
	s.submit("k", `{"buyer": "u1", "items": [{"good": "a", "quantity": 4}, {"good": "b"}]}`).want("409 limit_reached")

	order := s.submit("k", `{"buyer": "u1", "items": [{"good": "a"}, {"good": "b"}, {"good": "a", "quantity": 2}]}`).want("201 sold").order()
	same(t, "items", order.Items, []sale.Item{{Good: "a", Quantity: 3}, {Good: "b", Quantity: 1}})
	same(t, "remaining", order.Remaining, map[string]int64{"a": 2, "b": 0})
	replay := s.submit("k", `{"buyer": "u1", "items": [{"good": "b"}, {"good": "a", "quantity": 3}]}`).want("200 sold").order()
	same(t, "the replay with its lines reordered", replay, order)
}

func TestKeepRefusedKeepsSoManyDistinctBuyersWhoFoundItSoldOut(t *testing.T) {
	t.Parallel()
	s := shared.open(t, stock(1), always, "keepRefused: 3")
	s.buy("winner", "k").want("201 sold")
	s.buy("winner", "more").want("409 limit_reached")
	for i, buyer := range []string{"a", "a", "b", "a", "c", "d"} {
		s.via(i).buy(buyer, fmt.Sprint(i)).want("409 sold_out gone")
	}
	first := decode[sale.RefusedPage](s.get("/refused?limit=2").want("200"))
	second := decode[sale.RefusedPage](s.get("/refused?limit=2&cursor=" + first.Cursor).want("200"))
	var kept []string
	for _, refused := range append(first.Buyers, second.Buyers...) {
		kept = append(kept, refused.Buyer)
	}
	same(t, "the buyers", kept, []string{"a", "b", "c"})
	same(t, "the last cursor", second.Cursor, "")
	s.shows("refused.sold_out=6 refused.limit_reached=1")
}

func TestRateLimitsHoldBackOneBuyerOrAllOfThem(t *testing.T) {
	t.Parallel()
	const attempts = 200
	oneToken := func(s shop, _ int) answer { return s.browser("ann").buy("", "k") }
	oneBuyer := func(s shop, _ int) answer { return s.buy("ann", "k") }
	everyone := func(s shop, i int) answer { return s.buy(fmt.Sprint("u", i), "k") }
	for _, c := range []struct {
		name, limit string
		attempt     func(shop, int) answer
		rate        float64
		sparesBob   bool
	}{
		{"a token by default", "", oneToken, 10, true},
		{"no key by default", "", oneBuyer, attempts, true},
		{"a key with perBuyer", "rateLimit: {perBuyer: 3}", oneBuyer, 3, true},
		{"everyone with total", "rateLimit: {total: 5}", everyone, 5, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := shared.open(t, stock(1000), always, c.limit)
			start := time.Now()
			limited := tally(crowd(attempts, func(i int) answer { return c.attempt(s, i) }))["429 rate_limited"]
			if passed, most := float64(attempts-limited), c.rate*(1+time.Since(start).Seconds()); passed < c.rate || passed > most {
				t.Errorf("%.0f attempts passed, want %.0f to %.0f", passed, c.rate, most)
			}
			if limited > 0 {
				s.shows(fmt.Sprint("refused.rate_limited=", limited))
			}
			if c.sparesBob {
				s.browser("bob").buy("", "k").want("201 sold")
			}
		})
	}
}
