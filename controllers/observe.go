package controllers

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"flashsale.dev/operator/api/v1alpha1"
	"flashsale.dev/operator/internal/ledger"
	"flashsale.dev/operator/internal/plan"
	"flashsale.dev/operator/internal/sale"
)

// findings are what one pass learned.
type findings struct {
	// ledger is nil if there is none, or if trouble kept it from being read.
	ledger *ledger.Inspection
	// stall is why the spec is not in force, where only an edit can help.
	stall error
	// trouble is why the ledger could not be read or written.
	trouble error
}

// observe applies the spec if the ledger needs it, and reads the ledger.
func (r *Reconciler) observe(ctx context.Context, fs *v1alpha1.FlashSale) findings {
	owner, err := r.prefix.owner(ctx)
	if err != nil {
		return findings{trouble: err}
	}
	book, claim, recorded := r.store.Book(nameOf(fs)), ledger.Claim{Owner: owner, UID: string(fs.UID)}, witnessOf(fs)
	if fs.Status.ObservedGeneration == fs.Generation && recorded.Epoch != 0 {
		in, err := book.Inspect(ctx, recorded)
		if err != nil {
			return findings{trouble: err}
		}
		if in.Claim == claim && in.Enforced == fs.Generation && in.Live && !needsRefresh(in) {
			return findings{ledger: in}
		}
	}

	var found findings
	intent := ledger.Intent{Claim: claim, Generation: fs.Generation, Paused: fs.Spec.Paused, Recorded: recorded}
	if built, err := plan.Build(fs.Spec, r.store.Now()); err == nil {
		intent.Plan = &built
	} else {
		found.stall = err
	}
	err = r.apply(ctx, fs, book, intent)
	if reverted, ok := errors.AsType[*ledger.RevertedError](err); ok {
		found.stall, err = reverted, nil
	}
	if err == nil {
		found.ledger, err = book.Inspect(ctx, recorded)
	}
	if !isUnknownSale(err) {
		found.trouble = err
	}
	return found
}

func needsRefresh(in *ledger.Inspection) bool {
	return !in.RefreshAt.IsZero() && !in.ServerTime.Before(in.RefreshAt)
}

var errOutdated = errors.New("the cached resource is out of date")

func (r *Reconciler) apply(ctx context.Context, fs *v1alpha1.FlashSale, book *ledger.Book, intent ledger.Intent) error {
	for {
		err := book.Apply(ctx, intent)
		recheck, ok := errors.AsType[*ledger.RecheckError](err)
		if !ok {
			return err
		}
		// The ledger was read first, and the resource is checked now. So the next write either finds the ledger as it stood,
		// or does nothing: an old leader cannot hand it to a resource that is gone, or give it a spec from before a freeze.
		var current v1alpha1.FlashSale
		if err := r.live.Get(ctx, client.ObjectKeyFromObject(fs), &current); err != nil || current.ResourceVersion != fs.ResourceVersion {
			return errOutdated
		}
		if recheck.Owner != "" && recheck.Owner != intent.Owner {
			if err := r.prefix.confirm(ctx); err != nil {
				return err
			}
		}
		intent.Rechecked = &recheck.Standing
	}
}

func isUnknownSale(err error) bool {
	refusal, ok := errors.AsType[*sale.Refusal](err)
	return ok && refusal.Code == sale.CodeUnknownSale
}

func witnessOf(fs *v1alpha1.FlashSale) ledger.Witness {
	if fs.Status.Ledger == nil {
		return ledger.Witness{}
	}
	return ledger.Witness(*fs.Status.Ledger)
}
