package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"flashsale.dev/operator/api/v1alpha1"
	"flashsale.dev/operator/internal/client"
	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
)

// episode is the life of one sale, in the middle of which one fault strikes. The rig's processes outlive it.
type episode struct {
	*rig
	name   sale.Name
	random *rand.Rand
	apis   []*client.Client
	crowd  *crowd
	// primary held the sale when the fault struck.
	primary *testbed.Node
	// mend undoes what is left of the fault, once selling has resumed in spite of it.
	mend    func() error
	history history
	// writable is when Redis could take orders again.
	writable time.Time
	// froze says that the sale ended frozen, which the crowd may have left too early to hear.
	froze bool
}

const manifest = `
apiVersion: flashsale.dev/v1alpha1
kind: FlashSale
metadata: {name: %s}
spec:
  goods: [{id: %s, stock: %d, maxPerBuyer: %d}, {id: %s, stock: %d, maxPerBuyer: %d}]
  windows: [{start: "2020-01-01T00:00:00Z"}]
  hold: %s
`

func (r *rig) newEpisode(number int, random *rand.Rand) *episode {
	e := &episode{
		rig: r, name: sale.Name{Namespace: "default", Name: fmt.Sprint("sale-", number)}, random: random,
		mend: func() error { return nil }, history: history{Goods: goods},
	}
	for _, endpoint := range r.endpoints {
		e.apis = append(e.apis, client.New(endpoint.URL(), e.name, r.auth.AdminKey))
	}
	return e
}

// play has the ledger decide at least this many requests around the fault, and checks what happened.
func (e *episode) play(f fault, requests int) (violations, error) {
	if err := e.open(); err != nil {
		return nil, fmt.Errorf("opening the sale: %w", err)
	}
	e.crowd = startCrowd(e.apis, e.random)
	err := e.endure(f, requests)
	e.crowd.stop()
	e.history.Operations, e.history.Followed = e.crowd.operations, e.crowd.followed
	if err != nil {
		return nil, err
	}
	if err := testbed.Poll(testbed.Patience, e.redis.Healthy); err != nil {
		return nil, fmt.Errorf("waiting for Redis to mend: %w", err)
	}
	if e.history.Final, err = e.readLedger(); err != nil {
		return nil, fmt.Errorf("reading the ledger: %w", err)
	}
	found := check(&e.history)
	if e.froze = e.history.Final == nil; e.froze {
		if err := e.restore(found); err != nil {
			return found, fmt.Errorf("restoring: %w", err)
		}
	}
	return found, e.close()
}

func (e *episode) open() error {
	_, err := e.kubectl(fmt.Sprintf(manifest, e.name.Name, plentiful, goods[plentiful].Stock, goods[plentiful].Limit,
		scarce, goods[scarce].Stock, goods[scarce].Limit, hold), "create", "--validate=false", "-f-")
	if err != nil {
		return err
	}
	return testbed.Poll(testbed.Patience, func() error {
		// A basket beyond the buyer's limit is refused as that only by a sale that is open, and changes nothing.
		if err := e.probe(); client.Code(err) != sale.CodeLimitReached {
			return errors.Join(errors.New("it is not open"), err)
		}
		return nil
	})
}

func (e *episode) probe() error {
	_, err := e.apis[0].Buy(context.Background(), sale.Purchase{Buyer: "probe", Key: "probe", Items: []sale.Item{{Good: scarce, Quantity: 2}}})
	return err
}

func (e *episode) endure(f fault, requests int) error {
	if f.destroys {
		// A frozen sale decides nothing, so its share comes first.
		requests *= 2
	}
	if err := errors.Join(e.crowd.awaitDecided(requests/2), e.awaitPrimary()); err != nil {
		return fmt.Errorf("before the fault: %w", err)
	}
	if err := f.strike(e); err != nil {
		return fmt.Errorf("striking: %w", err)
	}
	e.writable = time.Now()
	if err := errors.Join(e.crowd.awaitService(e.writable), e.mend(), e.crowd.awaitDecided(requests/2)); err != nil {
		return fmt.Errorf("after the fault: %w", err)
	}
	return nil
}

func (e *episode) awaitPrimary() error {
	return testbed.Poll(testbed.Patience, func() (err error) {
		e.primary, err = e.writer()
		return err
	})
}

// writer asks Redis itself, not the product, which server can take an order and has a replica for it if it needs one.
func (e *episode) writer(except ...*testbed.Node) (*testbed.Node, error) {
	primary, err := e.redis.Primary(e.name.String(), except...)
	if err != nil || e.topology == testbed.Standalone {
		return primary, err
	}
	if replicas, err := e.redis.Replicas(primary); len(replicas) == 0 {
		return nil, errors.Join(errors.New("the primary has no replica"), err)
	}
	return primary, nil
}

func (e *episode) awaitWriter(except ...*testbed.Node) error {
	return testbed.Poll(testbed.Patience, func() error {
		_, err := e.writer(except...)
		return err
	})
}

// readLedger waits for the last holds to lapse. It returns nil for a frozen sale.
func (e *episode) readLedger() (contents *ledgerContents, err error) {
	ctx, api := context.Background(), e.apis[0]
	time.Sleep(time.Until(e.lastEffect()))
	err = testbed.Poll(testbed.Patience, func() error {
		if client.Code(e.probe()) == sale.CodeFrozen {
			contents = nil
			return nil
		}
		rounds, err := client.Collect(api.Rounds(ctx))
		if err != nil {
			return err
		}
		if len(rounds) != 1 || rounds[0].Held > 0 && time.Since(e.lastEffect()) < 5*hold {
			return fmt.Errorf("the rounds are %+v", rounds)
		}
		events, eventsErr := client.Collect(api.Events(ctx))
		orders, ordersErr := client.Collect(api.Orders(ctx, client.OrderFilter{}))
		contents = &ledgerContents{Events: events, Orders: orders, Counts: rounds[0].Goods}
		return errors.Join(eventsErr, ordersErr)
	})
	return contents, err
}

// lastEffect is when the last of the crowd's requests could still change the ledger.
func (e *episode) lastEffect() (last time.Time) {
	for _, op := range e.history.Operations {
		if op.inDoubt() {
			op.End = op.End.Add(lateEffect)
		}
		if op.End.After(last) {
			last = op.End
		}
	}
	return last
}

// restore thaws the sale with the shop's records, after the controller has had its chance to refill it by mistake.
func (e *episode) restore(found violations) error {
	if _, err := e.kubectl("", "wait", "flashsale/"+e.name.Name, "--timeout=60s",
		`--for=jsonpath={.status.conditions[?(@.type=="Ready")].reason}=`+v1alpha1.ReasonLedgerLost); err != nil {
		return err
	}
	ctx, api := context.Background(), e.apis[len(e.apis)-1]
	var conflicts []string
	for orders := range slices.Chunk(acknowledged(&e.history), client.MaxRestoreOrders) {
		if err := whileUnavailable(func() error {
			result, err := api.Restore(ctx, orders)
			conflicts = append(conflicts, result.Conflicts...)
			return err
		}); err != nil {
			return err
		}
	}
	if err := whileUnavailable(func() error { return api.FinishRestore(ctx) }, sale.CodeNotFrozen); err != nil {
		return err
	}
	restored, err := e.readLedger()
	if restored == nil {
		return errors.Join(errors.New("the sale did not thaw"), err)
	}
	checkRestored(&e.history, conflicts, restored, found)
	return err
}

// whileUnavailable repeats a request that Redis was too slow for. A refusal in done says that an earlier try worked.
func whileUnavailable(request func() error, done ...sale.Code) (err error) {
	_ = testbed.Poll(testbed.Patience, func() error {
		if err = request(); slices.Contains(done, client.Code(err)) {
			err = nil
		}
		if code := client.Code(err); code == sale.CodeUnavailable || code == sale.CodeOutcomeUnknown {
			return err
		}
		return nil
	})
	return err
}

func (e *episode) close() error {
	if _, err := e.kubectl("", "delete", "flashsale", e.name.Name); err != nil {
		return err
	}
	return whileUnavailable(func() error { return e.apis[0].Purge(context.Background()) }, sale.CodeUnknownSale)
}
