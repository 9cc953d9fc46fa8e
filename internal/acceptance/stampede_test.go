package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestTenThousandBuyersOnTwoEndpointsGetExactlyTenUnits(t *testing.T) {
	t.Parallel()
	s := shared.open(t, stock(10), always)
	answers := crowd(10_000, func(i int) answer { return s.via(i).buy(fmt.Sprint("u", i), "k") })
	same(t, "outcomes", tally(answers), outcomes{"201 sold": 10, "409 sold_out gone": 9990})

	told, listed, remaining := map[string]string{}, map[string]string{}, []int64{}
	for _, a := range answers {
		if a.outcome == "201 sold" {
			o := a.order()
			told[o.Buyer], remaining = o.ID, append(remaining, o.Remaining["a"])
		}
	}
	for _, o := range s.orders() {
		listed[o.Buyer] = o.ID
	}
	slices.Sort(remaining)
	same(t, "what the winners saw remaining", remaining, []int64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9})
	same(t, "the listed orders", listed, told)
	s.shows("phase=SoldOut sold=10 remaining=0 Ready=True Open=False refused.sold_out=9990")
	s.announced("Normal Seeded", "Normal SoldOut")
}

func TestWithAsManyBuyersAsUnitsNobodyIsRefused(t *testing.T) {
	t.Parallel()
	s := shared.open(t, stock(500), always)
	answers := crowd(500, func(i int) answer { return s.via(i).buy(fmt.Sprint("u", i), "k") })
	same(t, "outcomes", tally(answers), outcomes{"201 sold": 500})
}

func TestOneBuyerWithAHundredKeysTakesOneUnit(t *testing.T) {
	t.Parallel()
	s := shared.open(t, stock(10), always)
	answers := crowd(100, func(i int) answer { return s.via(i).buy("u1", fmt.Sprint("k", i)) })
	same(t, "outcomes", tally(answers), outcomes{"201 sold": 1, "409 limit_reached": 99})
	s.shows("sold=1 remaining=9 refused.limit_reached=99")
}

func TestOneKeyGetsOneOrderFromAnyEndpointEvenAfterSellOut(t *testing.T) {
	t.Parallel()
	s := shared.open(t, "goods: [{id: a, stock: 3, maxPerBuyer: unlimited}]", always)
	retry := func(i int) answer { return s.via(i).buy("u1", "cart-1") }
	answers := crowd(100, retry)
	s.sell(2)
	s.buy("late", "k").want("409 sold_out gone")
	answers = append(answers, crowd(100, retry)...)

	same(t, "outcomes", tally(answers), outcomes{"201 sold": 1, "200 sold": 199})
	for _, a := range answers {
		same(t, "the order", a.order().Order, answers[0].order().Order)
	}
}

func TestDroppedRedisRepliesAndFlushedScriptsCostAndDoubleNothing(t *testing.T) {
	t.Parallel()
	const buyers = 1000
	in := install(t, &installation{})
	s := in.open(t, fmt.Sprintf("goods: [{id: a, stock: %d, maxPerBuyer: unlimited}]", buyers+1), always)
	link := proxyTo(t, in.redis.Addr())
	s.endpoint = in.extraEndpoint(t, link.URL()).URL()
	s.sell(1)

	answers := crowd(buyers, func(i int) answer {
		switch i % 100 {
		case 0:
			link.DropReplies(1)
		case 50:
			if _, err := in.redis.Do("SCRIPT", "FLUSH"); err != nil {
				t.Error(err)
			}
		}
		a := s.buy(fmt.Sprint("u", i), "k")
		for tries := 0; strings.HasPrefix(a.outcome, "503") && tries < 10; tries++ {
			a = s.buy(fmt.Sprint("u", i), "k")
		}
		return a
	})
	if got := tally(answers); got["201 sold"]+got["200 sold"] != buyers || link.Dropped() == 0 {
		t.Errorf("with %d replies dropped: %v", link.Dropped(), got)
	}
	same(t, "orders", len(s.orders("limit", "1000")), buyers+1)
	s.shows(fmt.Sprintf("sold=%d remaining=0", buyers+1))
}

func TestAnAttemptThatReachesRedisAfterTheDocumentedBoundBuysNothing(t *testing.T) {
	t.Parallel()
	const bound = 1500 * time.Millisecond
	in := install(t, &installation{})
	s := in.open(t, stock(5), always)
	link, slow := proxyTo(t, in.redis.Addr()), s
	slow.endpoint = in.extraEndpoint(t, link.URL()).URL()
	slow.sell(1)

	link.Hang()
	a := slow.buy("u1", "k")
	if a.outcome != "503 unavailable" {
		a.want("503 outcome_unknown")
	}
	same(t, "Retry-After", a.header.Get("Retry-After"), "1")
	time.Sleep(bound)
	link.Heal()
	slow.until("200", func() answer { return slow.get("/rounds") })
	same(t, "the buyer's orders", len(s.orders("buyer", "u1", "key", "k")), 0)
	slow.buy("u1", "k").want("201 sold")
}
