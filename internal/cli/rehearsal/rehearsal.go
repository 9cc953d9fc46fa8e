// Package rehearsal sends a crowd at a throwaway copy of a sale, and checks what it was told against the ledger.
package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"flashsale.dev/operator/api/v1alpha1"
	"flashsale.dev/operator/internal/cli/audit"
	"flashsale.dev/operator/internal/cli/manifest"
	"flashsale.dev/operator/internal/cli/retry"
	"flashsale.dev/operator/internal/client"
	"flashsale.dev/operator/internal/plan"
	"flashsale.dev/operator/internal/sale"
)

const (
	maxBuyers      = 1_000_000
	maxConcurrency = 2000
	// patience is how long to wait for the controller, or for holds that are due to lapse.
	patience     = time.Minute
	pollInterval = 250 * time.Millisecond
)

// Options shape the crowd. Retry and Abandon are shares from 0 to 1.
type Options struct {
	Buyers      int
	Concurrency int
	Retry       float64
	Abandon     float64
	Hold        time.Duration
}

// Validate names the flag that is out of range.
func (o Options) Validate() error {
	switch {
	case o.Buyers < 1 || o.Buyers > maxBuyers:
		return fmt.Errorf("--buyers must be from 1 to %d", maxBuyers)
	case o.Concurrency < 1 || o.Concurrency > maxConcurrency:
		return fmt.Errorf("--concurrency must be from 1 to %d", maxConcurrency)
	case !(o.Retry >= 0 && o.Retry <= 1 && o.Abandon >= 0 && o.Abandon <= 1):
		return errors.New("--retry and --abandon are shares from 0 to 1; write 0.2 for 20%")
	case o.Hold < time.Second || o.Hold%time.Second != 0:
		return errors.New("--hold must be whole seconds, and at least 1s")
	}
	return nil
}

// Run creates double, which came from Copy, rehearses it and erases it. api is double's client, with an admin key.
// If only the erasing fails, there is both a result and an error.
func Run(ctx context.Context, resources *manifest.Resources, api *client.Client, double *v1alpha1.FlashSale,
	options Options, progress audit.Progress,
) (result *Result, err error) {
	built, err := plan.Build(double.Spec, time.Now())
	if err != nil {
		return nil, err
	}
	// There is nothing to purge yet. Trying shows that this key will be able to.
	if err := api.Purge(ctx); err != nil && client.Code(err) != sale.CodeUnknownSale {
		return nil, fmt.Errorf("a rehearsal needs the endpoint and an admin key, to erase its copy afterwards: %w", err)
	}
	// An interrupted create could still land, with nobody left to delete it.
	if _, err := resources.Create(context.WithoutCancel(ctx), double, metav1.CreateOptions{}); err != nil {
		return nil, fmt.Errorf("creating the copy: %w", err)
	}
	defer func() {
		if failure := erase(context.WithoutCancel(ctx), resources, api, double.Name); failure != nil {
			err = errors.Join(err, fmt.Errorf("the copy was left behind: %w\nTo erase it: kubectl delete flashsale %s -n %s; kubectl flashsale purge %[2]s -n %[3]s",
				failure, double.Name, double.Namespace))
		}
	}()
	if err := awaitReady(ctx, resources, double.Name); err != nil {
		return nil, err
	}
	if _, err := retry.Do(ctx, func() (sale.Report, error) { return api.Report(ctx) }, sale.CodeUnknownSale); err != nil {
		return nil, fmt.Errorf("the copy is Ready, but the endpoint does not serve it; does it belong to this cluster? %w", err)
	}
	c := &crowd{api: api, plan: built, options: options, progress: progress, history: newHistory()}
	if err := c.run(ctx); err != nil {
		return nil, err
	}
	return judge(ctx, c)
}

func awaitReady(ctx context.Context, resources *manifest.Resources, name string) error {
	hopeless := []string{v1alpha1.ReasonInvalidSpec, v1alpha1.ReasonUnsafeRedis, v1alpha1.ReasonForeignPrefix}
	why := "is the controller running?"
	err := wait.PollUntilContextTimeout(ctx, pollInterval, patience, true, func(ctx context.Context) (bool, error) {
		double, err := resources.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		ready := meta.FindStatusCondition(double.Status.Conditions, v1alpha1.ConditionReady)
		if ready == nil {
			return false, nil
		}
		if why = ready.Message; slices.Contains(hopeless, ready.Reason) {
			return false, errors.New(ready.Reason)
		}
		return ready.Status == metav1.ConditionTrue, nil
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("the copy did not become Ready (%w): %s", err, why)
	}
	return nil
}

func erase(ctx context.Context, resources *manifest.Resources, api *client.Client, name string) error {
	if err := resources.Delete(ctx, name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	// Until the resource is gone, the controller may yet seed a ledger that an earlier purge would miss.
	if err := wait.PollUntilContextTimeout(ctx, pollInterval, patience, true, func(ctx context.Context) (bool, error) {
		_, err := resources.Get(ctx, name, metav1.GetOptions{})
		return apierrors.IsNotFound(err), nil
	}); err != nil {
		return fmt.Errorf("waiting for its deletion: %w", err)
	}
	err := retry.Call(ctx, func() error { return api.Purge(ctx) }, sale.CodeNotDeleted)
	if client.Code(err) == sale.CodeUnknownSale {
		return nil
	}
	return err
}
