package acceptance

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"flashsale.dev/operator/internal/sale"
)

func (a answer) blames(field string) error {
	if err := a.is("400 invalid_request"); err != nil {
		return err
	}
	if detail := decode[sale.Refusal](a).Detail; !strings.HasPrefix(detail, field+":") {
		return fmt.Errorf("%q does not start with %s", detail, field)
	}
	return nil
}

func TestABadPurchaseNamesTheFieldAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := shared.open(t, stock(5), always, "maxPerBuyer: unlimited")
	const line = `"items": [{"good": "a"}]`
	with := func(members string) string { return `{"buyer": "u1", ` + members + `}` }
	bodies := map[string]string{
		``:                            "body",
		`[]`:                          "body",
		`null`:                        "body",
		`buyer=u1&good=a`:             "body",
		with(line) + with(line):       "body",
		`{` + line + `}`:              "buyer",
		`{"buyer": "u1"}`:             "items",
		with(`"items": []`):           "items",
		with(`"items": {}`):           "items",
		with(`"items": ["a"]`):        "items[0]",
		with(`"items": [{}]`):         "items[0].good",
		with(line + `, "qty": 2`):     "qty",
		with(line + `, "buyer": "x"`): "buyer",

		with(`"items": [{"good": "a", "qty": 2}]`):                                    "items[0].qty",
		with(`"items": [{"good": "a", "quantity": 1000000000}, {"good": "a"}]`):       "items[1].quantity",
		with(`"items": [` + strings.Repeat(`{"good": "a"},`, 100) + `{"good": "a"}]`): "items",
		with(line + `, "groups": "members"`):                                          "groups",
		with(line + `, "metadata": {"cart": 1}`):                                      "metadata.cart",
		with(line + `, "metadata": {"k": "` + strings.Repeat("x", 1024) + `"}`):       "metadata",
	}
	for _, quantity := range []string{"0", "-1", "-0", "0.5", "1.5", "1e400", "1000000001", "18446744073709551617", `"1"`, "null", "true"} {
		bodies[with(`"items": [{"good": "a", "quantity": `+quantity+`}]`)] = "items[0].quantity"
	}
	for _, buyer := range []string{`""`, "null", "1.5", "{}", `"` + strings.Repeat("é", 128) + `"`, "\"\xff\"", `"\ud800"`} {
		bodies[`{"buyer": `+buyer+`, `+line+`}`] = "buyer"
	}
	for body, field := range bodies {
		if err := s.submit("k", body).blames(field); err != nil {
			t.Errorf("%.100s: %v", body, err)
		}
	}
	for _, key := range []string{"", strings.Repeat("k", 256), "\xff"} {
		must(t, s.buy("u1", key).blames("Idempotency-Key"))
	}
	same(t, "events", len(s.events("").Events), 0)
	same(t, "remaining", s.buy("u1", "k").want("201 sold").order().Remaining["a"], 4)
}

func TestARequestAtEachSizeLimitPassesAndOnePastItDoesNot(t *testing.T) {
	t.Parallel()
	s := shared.open(t, stock(1000), always, "maxPerBuyer: unlimited")
	body := basket("u1", "a", 1)
	padded := func(size int) string { return strings.Repeat(" ", size-len(body)) + body }
	for _, caller := range []shop{s, s.admin()} {
		caller.submit("big", padded(64<<10+1)).want("413 too_large")
		caller.submit("big", padded(2<<20)).want("413 too_large")
	}
	s.submit("big", body, "Cookie", strings.Repeat("x", 16<<10)).want("431 too_large")

	s.submit("big", padded(64<<10), "Cookie", strings.Repeat("x", 15<<10)).want("201 sold")
	longest := strings.Repeat("x", 255)
	lines := make([]sale.Item, 100)
	for i := range lines {
		lines[i] = sale.Item{Good: "a", Quantity: 1}
	}
	order := s.submit(longest, encode(object{"buyer": longest, "items": lines, "metadata": object{"k": strings.Repeat("x", 1023)}})).want("201 sold").order()
	same(t, "remaining", order.Remaining["a"], 899)
	same(t, "the stored order", s.get("/orders/"+order.ID).order().Order, order.Order)
}

func TestABodyAsPeopleSaveItIsTheSamePurchase(t *testing.T) {
	t.Parallel()
	const buyer = "12345678901234567890123"
	s := shared.open(t, `goods: [{id: "42", stock: 5}]`, always)
	clean := basket(buyer, "42", 1)
	order := s.submit("k", clean).want("201 sold").order()
	for _, body := range []string{
		"\uFEFF" + clean,
		" \t\r\n" + strings.ReplaceAll(clean, ",", " ,\r\n") + "\r\n",
		`{"buyer": ` + buyer + `, "items": [{"good": 42}]}`,
		`{"\u0062uyer": "` + buyer + `", "items": [{"good": "\u00342", "quantity": 1.0}]}`,
	} {
		// This content type is what curl -d sends.
		same(t, body, s.submit("k", body, "Content-Type", "application/x-www-form-urlencoded").want("200 sold").order(), order)
	}
}

func TestOddIDsComeBackUnchangedAndNeverCollide(t *testing.T) {
	t.Parallel()
	ids := []string{
		"a", "A", "a:b", "b", "a:b:c", "b:c", "c", "ab", "bc", "{a}", "}{", `"a"`, `a\`, "a,b", "a/b", "a|b", "a b", "a+b", "a%20b", "a&b=c",
		"限量球鞋", "é", "e\u0301", "👟", "0123", "123", "1e3", "-", "*", "null", "<img src=x>", strings.Repeat("鞋", 85),
	}
	var goods []object
	for _, id := range ids {
		goods = append(goods, object{"id": id, "stock": len(ids), "maxPerBuyer": "unlimited"})
	}
	s := shared.open(t, "goods: "+encode(goods), always)

	// Every pair of buyer and key buys, so any two that were joined into the same text would replay.
	answers := crowd(len(ids)*len(ids), func(i int) answer {
		buyer, key := ids[i/len(ids)], ids[i%len(ids)]
		return s.via(i).submit(key, encode(object{"buyer": buyer, "items": []object{{"good": key}}, "metadata": object{buyer: key}}))
	})
	same(t, "outcomes", tally(answers), outcomes{"201 sold": len(answers)})
	for i, buyer := range ids {
		same(t, "the orders of "+buyer, len(s.orders("buyer", buyer)), len(ids))
		key := ids[len(ids)-1-i]
		found := s.orders("buyer", buyer, "key", key)
		if len(found) != 1 {
			t.Fatalf("buyer %q and key %q find %v", buyer, key, found)
		}
		o := found[0]
		same(t, "the ids", []string{o.Buyer, o.Key, o.Items[0].Good, o.Metadata[buyer]}, []string{buyer, key, key, key})

		s.events("limit=1&consumer=" + url.QueryEscape(buyer))
		same(t, "consumers", decode[sale.ConsumerPage](s.get("/consumers")).Consumers, []sale.Consumer{{Name: buyer, Lag: int64(len(answers))}})
		s.admin().call(http.MethodDelete, "/consumers/"+url.PathEscape(buyer), "").want("200")
	}
	shown := s.shows("phase=SoldOut").Status.Goods
	same(t, "goods in the status", len(shown), len(ids))
	for i, good := range shown {
		same(t, "the good in the status", object{good.ID: good.Sold}, object{ids[i]: int64(len(ids))})
	}
}

func TestABadQueryNamesTheParameter(t *testing.T) {
	t.Parallel()
	s := shared.open(t, stock(1), always)
	for path, parameter := range map[string]string{
		"/orders?buyr=u1": "buyr", "/orders?key=k": "key", "/orders?state=paid": "state", "/orders?round=0": "round",
		"/orders?limit=-1": "limit", "/orders?buyer=a&buyer=b": "buyer", "/orders?cursor=x": "cursor",
		"/orders?buyer=": "buyer", "/orders?buyer=u1&key=": "key", "/events?consumer=": "consumer",
		"/events?wait=30s": "wait", "/events?cursor=0": "cursor", "/rounds?limit=x": "limit", "/refused?cursor=x": "cursor",
	} {
		if err := s.get(path).blames(parameter); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	must(t, s.acknowledge("warehouse", "").blames("cursor"))
	order := s.sell(1)[0]
	must(t, s.call(http.MethodPost, "/orders/"+order.ID+"/refund", `{"quantity": 1}`).blames("quantity"))
	s.get("/orders/" + order.ID).want("200 sold")
	s.get("/orders/not-an-id").want("404 unknown_order")
	shared.open(t, stock(1), always).get("/orders/" + order.ID).want("404 unknown_order")
}
