package acceptance

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestABuyerTokenActsOnlyForItsOwnBuyer(t *testing.T) {
	t.Parallel()
	s := shared.open(t, stock(5), `windows: [{start: "2020-01-01T00:00:00Z", audience: [members]}]`, "hold: 10m")
	ann, bob := s.browser("ann", "members"), s.browser("bob")
	order := ann.buy("", "k").want("201 held").order()
	same(t, "the buyer", order.Buyer, "ann")
	s.buy("ann", "k").want("200 held")

	bob.buy("", "k").want("403 not_eligible")
	bob.buy("ann", "k").want("403 forbidden")
	bob.submit("k", basket("", "a", 1, "members")).want("403 forbidden")
	bob.submit("k", `{"items": [{"good": "a"}], "metadata": {"paid": "yes"}}`).want("403 forbidden")
	bob.get("/orders?buyer=ann").want("403 forbidden")
	bob.get("/orders").want("403 forbidden")
	missing := bob.get("/orders/no-such-order").want("404 unknown_order").body
	same(t, "reading another's order", bob.get("/orders/"+order.ID).body, missing)
	same(t, "releasing another's order", bob.settle(order, "release").body, missing)

	ann.settle(order, "confirm").want("403 forbidden")
	ann.get("/orders/" + order.ID).want("200 held")
	same(t, "her own orders", len(ann.orders("buyer", "ann")), 1)
	ann.settle(order, "release").want("200 released")
}

func TestCountsAreForAPIKeysUnlessTheSaleIsPublic(t *testing.T) {
	t.Parallel()
	s := shared.open(t, stock(5), always)
	ann, stranger := s.browser("ann"), s.as("")
	front := decode[object](ann.get("").want("200"))
	same(t, "what a buyer sees", slices.Sorted(maps.Keys(front)), []string{"goods", "opensAt", "phase", "serverTime"})
	same(t, "the goods that a buyer sees", front["goods"], any([]any{object{"id": "a", "available": true}}))
	same(t, "remaining for a buyer", ann.buy("", "k").want("201 sold").order().Remaining, nil)
	same(t, "stock for a key", decode[object](s.get(""))["stock"], any(5.0))
	same(t, "a private sale, against a missing one", stranger.get("").want("401 unauthorized").body, shared.sale(t).as("").get("").body)

	s.enforce(stock(5), always, "public: true")
	same(t, "stock for anyone", decode[object](s.until("200", func() answer { return stranger.get("") }))["stock"], any(5.0))
	same(t, "remaining for a buyer", ann.buy("", "k").want("200 sold").order().Remaining["a"], 4)
	stranger.buy("u1", "k").want("401 unauthorized")
	stranger.get("/orders").want("401 unauthorized")

	s.enforce(stock(5), always)
	s.until("401 unauthorized", func() answer { return stranger.get("") })
}

func TestOnlyListedOriginsMayCallFromABrowser(t *testing.T) {
	t.Parallel()
	s := shared.open(t, stock(1), always)
	for origin, allowed := range map[string]string{shopOrigin: shopOrigin, shopOrigin + ".example.net": "", "null": ""} {
		preflight := s.as("").call(http.MethodOptions, "/orders", "", "Origin", origin, "Access-Control-Request-Method", "POST").want("204")
		ann := s.browser("ann")
		for _, a := range []answer{
			preflight,
			ann.submit("k", basket("", "a", 1), "Origin", origin),
			ann.submit("k", strings.Repeat(" ", 65<<10), "Origin", origin),
			s.as("").submit("k", "{}", "Origin", origin),
		} {
			same(t, "the origin allowed on "+a.outcome, a.header.Get("Access-Control-Allow-Origin"), allowed)
			same(t, "Vary", a.header.Get("Vary"), "Origin")
		}
		if allowed != "" {
			same(t, "methods", preflight.header.Get("Access-Control-Allow-Methods"), "POST, GET")
			same(t, "headers", preflight.header.Get("Access-Control-Allow-Headers"), "Authorization, Content-Type, Idempotency-Key")
		}
	}
}
