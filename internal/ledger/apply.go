package ledger

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"flashsale.dev/operator/internal/sale"
)

// Claim is the cluster and the resource that a ledger belongs to. UID is empty once the resource is deleted.
type Claim struct {
	Owner string `json:"owner"`
	UID   string `json:"uid"`
}

// Intent is what one generation of a resource asks of its ledger.
type Intent struct {
	Claim
	Generation int64
	Paused     bool
	// Plan is nil if the spec is not valid; the last one then stays.
	Plan *sale.Plan
	// Recorded is the witness in the resource's status. A ledger does not open without one.
	Recorded Witness
	// Rechecked is how the ledger stood before the caller last found the resource unchanged, past any cache.
	Rechecked *Standing
}

// Standing is what a ledger must still be for a recheck to count. The zero Standing is that of no ledger.
type Standing struct {
	Claim
	// Freeze identifies a freeze since which the ledger has been given no plan, or is zero.
	Freeze int64
}

// RecheckError says that the ledger is not this resource's yet, or has just frozen, and so takes no spec from a cache.
type RecheckError struct{ Standing }

func (e *RecheckError) Error() string { return "the ledger has changed hands or frozen" }

// RevertedError says that the plan's ResetCounter is below the ledger's. Only Paused was applied.
type RevertedError struct{ ResetCounter string }

func (e *RevertedError) Error() string {
	return fmt.Sprintf("spec.resetCounter is below the ledger's; set it to %s to carry on, or higher to start a new round", e.ResetCounter)
}

// ErrStale says that the ledger has moved on from what the caller knows.
var ErrStale = errors.New("the ledger has seen a later state of the resource")

// Apply seeds, adopts, restocks, resets or opens the ledger in one atomic step. Repeating it changes nothing.
func (b *Book) Apply(ctx context.Context, in Intent) error {
	if err := b.checkSilence(); err != nil {
		return err
	}
	want := struct {
		Claim
		Generation int64  `json:"generation"`
		Paused     bool   `json:"paused,omitzero"`
		Recorded   bool   `json:"recorded,omitzero"`
		Reset      int64  `json:"reset"`
		Replaces   string `json:"replaces,omitempty"`
		Freeze     int64  `json:"freeze,omitzero"`
	}{Claim: in.Claim, Generation: in.Generation, Paused: in.Paused, Recorded: in.Recorded.Epoch != 0}
	if was := in.Rechecked; was != nil {
		want.Replaces, want.Freeze = was.Owner+"/"+was.UID, was.Freeze
	}
	var plan []any
	if in.Plan != nil {
		want.Reset, plan = in.Plan.ResetCounter, encodePlan(in.Plan)
	}
	c := &call{script: applyScript, recorded: in.Recorded, makesLedger: in.Plan != nil}
	r, err := b.askWith(ctx, c, append([]any{must(json.Marshal(want))}, plan...)...)
	switch {
	case err != nil:
		return err
	case r.verdict == "recheck":
		freeze := r.result.number(8)
		owner, uid, _ := strings.Cut(string(r.result), "/")
		return &RecheckError{Standing{Claim: Claim{Owner: owner, UID: uid}, Freeze: freeze}}
	case r.verdict == "reverted":
		return &RevertedError{ResetCounter: string(r.result)}
	case r.verdict == "stale":
		return ErrStale
	}
	if err := r.err(); err != nil {
		return err
	}
	if in.Plan != nil {
		b.terms.Store(&in.Plan.Terms)
	}
	return nil
}

// Close ends the sale and keeps the ledger, if the ledger still has this claim.
func (b *Book) Close(ctx context.Context, claim Claim) error {
	r, err := b.ask(ctx, switchScript, "close", claim.Owner, claim.UID)
	if r.verdict == "stale" {
		return ErrStale
	}
	return err
}

// Halt sets or lifts the emergency stop, which is apart from the plan's Paused.
func (b *Book) Halt(ctx context.Context, halted bool) error {
	action := "resume"
	if halted {
		action = "pause"
	}
	_, err := b.ask(ctx, switchScript, action)
	return err
}
