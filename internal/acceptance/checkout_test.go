package acceptance

import (
	"fmt"
	"testing"
	"time"

	"flashsale.dev/operator/internal/sale"
)

func TestEachTransitionAnswersByTheOrdersState(t *testing.T) {
	t.Parallel()
	s := shared.open(t, stock(100), always, "hold: 10m")
	for _, c := range []struct {
		path                             []string
		confirm, release, refund, extend string
	}{
		{nil, "200 sold", "200 released", "409 wrong_state held", "409 hold_limit"},
		{[]string{"confirm"}, "200 sold", "409 wrong_state sold", "200 refunded", "409 wrong_state sold"},
		{[]string{"release"}, "409 wrong_state released", "200 released", "409 wrong_state released", "409 wrong_state released"},
		{[]string{"confirm", "refund"}, "409 wrong_state refunded", "409 wrong_state refunded", "200 refunded", "409 wrong_state refunded"},
	} {
		for action, outcome := range map[string]string{"confirm": c.confirm, "release": c.release, "refund": c.refund, "extend": c.extend} {
			order := s.sell(1)[0]
			for _, earlier := range c.path {
				s.settle(order, earlier)
			}
			if err := s.via(1).settle(order, action).is(outcome); err != nil {
				t.Errorf("%s after %v: %v", action, c.path, err)
			}
		}
	}
	s.shows("held=2 sold=4 remaining=94")
}

func TestOnlyExtendMovesADeadlineAndNoFurtherThanMaxHold(t *testing.T) {
	t.Parallel()
	s := shared.open(t, stock(1), always, "hold: 10m", "maxHold: 10m1s")
	order := s.buy("u1", "k").want("201 held").order()
	time.Sleep(1100 * time.Millisecond)
	same(t, "the deadline after a replay", s.buy("u1", "k").want("200 held").order().ExpiresAt, order.ExpiresAt)
	same(t, "the extended deadline", s.settle(order, "extend").want("200 held").order().ExpiresAt, order.ExpiresAt.Add(time.Second))
	s.settle(order, "extend").want("409 hold_limit")
}

func TestAReleaseOrRefundIsBuyableAtOnceOnEveryEndpoint(t *testing.T) {
	t.Parallel()
	s := shared.open(t, stock(1), always, "hold: 10m")
	order := s.buy("u1", "first").want("201 held").order()
	s.via(1).buy("u2", "k").want("409 sold_out held")
	s.settle(order, "release").want("200 released")
	order = s.via(1).buy("u1", "second").want("201 held").order()
	s.settle(order, "confirm").want("200 sold")
	s.buy("u2", "k").want("409 sold_out gone")
	s.via(1).settle(order, "refund").want("200 refunded")
	s.buy("u1", "second").want("409 wrong_state refunded")
	s.buy("u2", "k").want("201 held")
}

func TestReplayingTheFeedAfterRacesWithExpiryReproducesOrdersAndStatus(t *testing.T) {
	t.Parallel()
	const buyers = 100
	s := shared.open(t, stock(buyers), always, "hold: 2s")
	var orders []placed
	for _, a := range crowd(buyers, func(i int) answer { return s.buy(fmt.Sprint("u", i), "k") }) {
		orders = append(orders, a.want("201 held").order())
	}
	// Two requests for each order, one through each endpoint, arrive within moments of its deadline.
	races := [][2]string{{"confirm", "confirm"}, {"release", "release"}, {"confirm", "release"}}
	answers := crowd(2*buyers, func(i int) answer {
		order := orders[i/2]
		time.Sleep(time.Until(order.ExpiresAt) - time.Duration(i/2%10)*3*time.Millisecond)
		return s.via(i).settle(order, races[i/2%len(races)][i%2])
	})

	histories := map[string][]sale.State{}
	for page := s.events("limit=7"); len(page.Events) > 0; page = s.events("limit=7&cursor=" + page.Cursor) {
		for _, event := range page.Events {
			histories[event.Order.ID] = append(histories[event.Order.ID], event.Type)
		}
	}
	final, sold := map[string]sale.State{}, len(s.orders("state", "sold", "limit", "3"))
	for _, order := range s.orders("limit", "30") {
		final[order.ID] = order.State
		same(t, "the events of "+order.Buyer, histories[order.ID], []sale.State{sale.Held, order.State})
	}
	same(t, "orders", len(final), buyers)
	for i, a := range answers {
		same(t, "the state that a racer was told", a.order().State, final[orders[i/2].ID])
	}
	s.shows(fmt.Sprintf("held=0 sold=%d remaining=%d", sold, buyers-sold))
}
