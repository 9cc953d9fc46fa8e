package ledger_test

import (
	"errors"
	"testing"
	"time"

	"flashsale.dev/operator/internal/ledger"
	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
)

func failsWith[E error](t *testing.T, err error) E {
	t.Helper()
	typed, ok := errors.AsType[E](err)
	if !ok {
		t.Fatalf("got %v, want a %T", err, typed)
	}
	return typed
}

func TestNothingIsSoldUntilTheStatusHasRecordedTheLedger(t *testing.T) {
	s := visit(t, optionsAt(sharedRedis.URL()))
	same(t, "before seeding", "unknown_sale", s.try("ann"))
	same(t, "finding it", "unknown_sale", outcome(errorOf(s.another().store.Find(t.Context(), sale.Name{Namespace: "shop", Name: "other"}))))
	s.plan, s.intent = planOf(1), ledger.Intent{Claim: ledger.Claim{Owner: "cluster", UID: "uid-1"}, Generation: 1}
	succeed(t, s.reconcile())
	same(t, "once seeded", "unknown_sale", s.try("ann"))
	same(t, "live", false, s.inspect().Live)
	s.record()
	succeed(t, s.reconcile())
	same(t, "once recorded", "ok", s.try("ann"))
}

func TestRepeatedApplyChangesNothing(t *testing.T) {
	s := newShop(t, planOf(1))
	s.sell(1)
	before := s.inspect().Witness
	succeed(t, s.another().reconcile())
	same(t, "the last change", before, s.inspect().Witness)
}

func TestRevertedResetCounterAppliesOnlyThePause(t *testing.T) {
	s := newShop(t, planOf(1))
	s.reset()
	s.sell(1)
	s.plan, s.intent.Generation = planOf(50), 3
	same(t, "the value to set", "1", failsWith[*ledger.RevertedError](t, s.reconcile()).ResetCounter)
	same(t, "reverted", "round 2 sold 0, then sold_out gone", s.drain())
	s.intent.Generation, s.intent.Paused = 4, true
	mentions(t, s.reconcile(), "set it to 1")
	same(t, "reverted and paused", "paused", s.try("ann"))
	s.intent.Paused = false
	s.reset()
	same(t, "mended", "round 2 sold 49, then sold_out gone", s.drain())
}

func TestInvalidSpecKeepsTheLastPlanAndStillPauses(t *testing.T) {
	s := newShop(t, planOf(5))
	for _, want := range []string{"paused", "ok"} {
		s.intent.Generation++
		s.intent.Paused = want == "paused"
		succeed(t, s.Apply(t.Context(), s.intent))
		same(t, "a purchase", want, s.try("ann"))
		same(t, "the enforced generation", 1, s.inspect().Enforced)
	}
}

func TestLateWritesOfAnOldLeaderDoNothing(t *testing.T) {
	s := newShop(t, planOf(1))
	s.edit(restock(2))
	old := s.another()
	old.plan, old.intent.Generation, old.intent.Paused = planOf(100), 1, true
	old.plan.ResetCounter = 9
	same(t, "an earlier generation is stale", true, errors.Is(old.reconcile(), ledger.ErrStale))

	old.intent.Generation = 50
	s.delete()
	same(t, "the claim after deletion", ledger.Claim{Owner: "cluster"}, failsWith[*ledger.RecheckError](t, old.reconcile()).Claim)
	s.adopt()
	for _, rechecked := range []*ledger.Standing{nil, {}, {Claim: ledger.Claim{Owner: "cluster"}}} {
		old.intent.Rechecked = rechecked
		same(t, "the claim after adoption", s.intent.Claim, failsWith[*ledger.RecheckError](t, old.reconcile()).Claim)
	}
	foreign := ledger.Claim{Owner: "elsewhere", UID: s.intent.UID}
	for _, claim := range []ledger.Claim{old.intent.Claim, foreign} {
		same(t, "closing is stale", true, errors.Is(old.Close(t.Context(), claim), ledger.ErrStale))
	}
	old.intent.Claim = foreign
	same(t, "the claim that another cluster meets", s.intent.Claim, failsWith[*ledger.RecheckError](t, old.reconcile()).Claim)
	same(t, "adopted", true, s.inspect().Adopted)
	same(t, "the sale", "round 1 sold 2, then sold_out gone", s.drain())
}

func TestPrefixBelongsToOneClusterUntilTakenOver(t *testing.T) {
	store, ctx := newShop(t, planOf(1)).store, t.Context()
	succeed(t, store.Own(ctx, "blue", ""))
	succeed(t, store.Own(ctx, "blue", ""))
	same(t, "the owner", "blue", failsWith[*ledger.ForeignError](t, store.Own(ctx, "green", "red")).Owner)
	succeed(t, store.Own(ctx, "green", "blue"))
	same(t, "the owner", "green", failsWith[*ledger.ForeignError](t, store.Own(ctx, "blue", "")).Owner)
}

func TestPurgeErasesOnlyADeletedSaleAndIsNotTakenForLoss(t *testing.T) {
	s := newShop(t, holding(time.Hour, planOf(2)))
	replica := s.another()
	order := replica.buy("ann")
	same(t, "purging a live sale", "not_deleted", outcome(s.Purge(t.Context())))
	s.delete()
	same(t, "a hold of the deleted sale", sale.Sold, replica.settle(sale.Confirm, order).State)
	sleeper := s.another()
	sleeper.inspect()
	succeed(t, s.Purge(t.Context()))
	same(t, "purging again", "unknown_sale", outcome(s.Purge(t.Context())))
	same(t, "a replica that knew it", "unknown_sale", replica.trySettling(sale.Look, order))

	s.create("uid-2", ledger.Claim{})
	same(t, "adopted", false, s.inspect().Adopted)
	same(t, "the old order", "unknown_order", sleeper.trySettling(sale.Look, order))
	if again := replica.place(oneUnit(order.Buyer, order.Key)); again.ID == order.ID {
		t.Errorf("the id %s was used again", order.ID)
	}
	same(t, "the new sale", "round 1 sold 1, then sold_out held", s.drain())
}

func TestWatchSpreadsTermsAndCountsRefusals(t *testing.T) {
	t.Parallel()
	s := newShop(t, planOf(0))
	replica := s.another().watch()
	terms := sale.Terms{Public: true, TokenRate: 10, KeyRate: 20, TotalRate: 1_000_000_000}
	s.edit(func(p *sale.Plan) { p.Terms = terms })
	for range 3 {
		replica.CountRefusal(sale.CodeSoldOut)
	}
	testbed.Eventually(t, func() error {
		if got, err := replica.Terms(t.Context()); err != nil || *got != terms || s.inspect().Refused[sale.CodeSoldOut] != 3 {
			return errors.Join(errors.New("the terms or the refusals have not arrived"), err)
		}
		return nil
	})
	s.reset()
	same(t, "a new round's refusals", nil, s.inspect().Refused)
}
