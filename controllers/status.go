package controllers

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"flashsale.dev/operator/api/v1alpha1"
	"flashsale.dev/operator/internal/ledger"
	"flashsale.dev/operator/internal/sale"
)

// nextStatus is the status that a pass's findings call for.
func nextStatus(fs *v1alpha1.FlashSale, found findings) *v1alpha1.FlashSaleStatus {
	status := fs.Status.DeepCopy()
	status.ObservedGeneration = fs.Generation
	set := func(kind string, value metav1.ConditionStatus, reason, message string) {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: kind, Status: value, Reason: reason, Message: message, ObservedGeneration: fs.Generation,
		})
	}

	reason, message := readiness(fs, found)
	set(v1alpha1.ConditionReady, trueIf(reason == v1alpha1.ReasonEnforced), reason, message)
	if in := found.ledger; in != nil {
		copyLedger(status, in)
		set(v1alpha1.ConditionOpen, trueIf(in.Phase == sale.Open), string(in.Phase), openness(in))
	} else if found.trouble == nil || reason == v1alpha1.ReasonUnsafeRedis {
		set(v1alpha1.ConditionOpen, metav1.ConditionFalse, reason, "No orders are taken.")
	} else {
		set(v1alpha1.ConditionOpen, metav1.ConditionUnknown, reason, "The controller cannot read the ledger.")
	}

	// With trouble the spec may not have been looked at, so a stall of this same generation stands.
	stalled := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionStalled)
	if found.stall != nil {
		set(v1alpha1.ConditionStalled, metav1.ConditionTrue, stallReason(found.stall), found.stall.Error())
	} else if stalled != nil && (found.trouble == nil || stalled.ObservedGeneration != fs.Generation) {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionStalled)
	}
	return status
}

func trueIf(holds bool) metav1.ConditionStatus {
	if holds {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}

func stallReason(stall error) string {
	if _, reverted := errors.AsType[*ledger.RevertedError](stall); reverted {
		return v1alpha1.ReasonResetCounterLowered
	}
	return v1alpha1.ReasonInvalidSpec
}

func readiness(fs *v1alpha1.FlashSale, found findings) (reason, message string) {
	if unsafe, ok := errors.AsType[*ledger.UnsafeError](found.trouble); ok {
		return v1alpha1.ReasonUnsafeRedis, unsafe.Error()
	}
	if foreign, ok := errors.AsType[*ledger.ForeignError](found.trouble); ok {
		return v1alpha1.ReasonForeignPrefix, foreign.Error()
	}
	switch in := found.ledger; {
	case errors.Is(found.trouble, ledger.ErrStale):
		return v1alpha1.ReasonSeeding, "The ledger has seen a later generation of this resource; delete and re-create it to adopt the ledger."
	case found.trouble != nil:
		// A network error reads differently each time, which must not cost a write.
		if was := ready(&fs.Status); was.Reason == v1alpha1.ReasonRedisUnavailable {
			return was.Reason, was.Message
		}
		return v1alpha1.ReasonRedisUnavailable, found.trouble.Error()
	case in != nil && in.Phase == sale.Frozen:
		return v1alpha1.ReasonLedgerLost, fmt.Sprintf("Redis has lost some or all of this sale's ledger, so it is frozen. "+
			"Run kubectl flashsale restore or accept-loss, or set spec.resetCounter to %d for a new round with full stock.",
			max(in.ResetCounter, fs.Spec.ResetCounter)+1)
	case found.stall != nil:
		return stallReason(found.stall), found.stall.Error()
	case in == nil || !in.Live || in.Enforced != fs.Generation:
		return v1alpha1.ReasonSeeding, "The ledger opens once this status has recorded it."
	case in.Adopted:
		return v1alpha1.ReasonEnforced, "The spec is in force. This resource adopted an existing ledger, so earlier orders still count."
	}
	return v1alpha1.ReasonEnforced, "The spec is in force."
}

func openness(in *ledger.Inspection) string {
	switch {
	case in.Phase == sale.Open:
		return "Orders are taken."
	case in.Phase == sale.Paused && in.Halted:
		return "The emergency stop is on; lift it with kubectl flashsale resume."
	}
	return "No orders are taken."
}

func copyLedger(status *v1alpha1.FlashSaleStatus, in *ledger.Inspection) {
	status.Phase, status.Ledger = v1alpha1.Phase(in.Phase), new(v1alpha1.LedgerStatus(in.Witness))
	if in.Phase == sale.Frozen && status.Round != 0 {
		// What is left in a damaged ledger would read as unsold stock, so the last good counts stay on show.
		return
	}
	status.Round, status.OpensAt, status.ClosesAt = in.Number, statusTime(in.OpensAt), statusTime(in.ClosesAt)
	status.Stock, status.Held, status.Sold, status.Remaining = in.Stock, in.Held, in.Sold, in.Remaining
	status.Goods = make([]v1alpha1.GoodStatus, len(in.Goods))
	for i, good := range in.Goods {
		status.Goods[i] = v1alpha1.GoodStatus{ID: good.ID, Stock: good.Stock, Held: good.Held, Sold: good.Sold, Remaining: good.Remaining}
	}
	status.Refused = make(map[string]int64, len(in.Refused))
	for code, count := range in.Refused {
		status.Refused[string(code)] = count
	}
}

// statusTime keeps only what survives a round trip through the API server, so that an unchanged status compares equal.
func statusTime(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return new(metav1.NewTime(t.Truncate(time.Second)))
}
