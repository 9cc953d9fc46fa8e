// Package controllers turns a FlashSale's spec into a plan, applies it to the ledger, and copies the counts to status.
package controllers

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"flashsale.dev/operator/api/v1alpha1"
	"flashsale.dev/operator/internal/ledger"
	"flashsale.dev/operator/internal/sale"
)

const (
	workers = 16
	// retryInterval is short because a sale's status must not trail its ledger by more than a few seconds.
	retryInterval = time.Second
	// changeDelay gathers the changes to a busy ledger into one pass.
	changeDelay = 300 * time.Millisecond
)

// +kubebuilder:rbac:groups=flashsale.dev,resources=flashsales,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=flashsale.dev,resources=flashsales/status,verbs=patch;update
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
// +kubebuilder:rbac:groups="",resources=namespaces,resourceNames=kube-system,verbs=get

// Reconciler keeps FlashSales and their ledgers in step.
type Reconciler struct {
	client client.Client
	// live bypasses the cache, for the decisions that an old view of a resource must not make.
	live     client.Reader
	recorder events.EventRecorder
	store    *ledger.Store
	prefix   *prefix
	memory   *memory
	gauges   *gauges
}

// Setup adds the reconciler to a manager. takeOverFrom names a cluster whose Redis prefix may be taken, or is empty.
func Setup(mgr ctrl.Manager, store *ledger.Store, takeOverFrom string) error {
	r := &Reconciler{
		client: mgr.GetClient(), live: mgr.GetAPIReader(), recorder: mgr.GetEventRecorder("flashsale"), store: store,
		prefix: &prefix{store: store, live: mgr.GetAPIReader(), from: takeOverFrom}, memory: newMemory(),
		gauges: &gauges{series: map[sale.Name][]prometheus.Metric{}},
	}
	if err := metrics.Registry.Register(r.gauges); err != nil {
		return err
	}
	ledgers := source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		store.OnChange(func(name sale.Name) {
			queue.AddAfter(reconcile.Request{NamespacedName: types.NamespacedName(name)}, changeDelay)
		})
		return nil
	})
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.FlashSale{}).
		WatchesRawSource(ledgers).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](20*time.Millisecond, 2*retryInterval),
		}).
		Complete(r)
}

// Reconcile runs for each change of a resource or of its ledger.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var fs v1alpha1.FlashSale
	err := r.client.Get(ctx, req.NamespacedName, &fs)
	var after time.Duration
	switch {
	case apierrors.IsNotFound(err):
		after, err = r.closeOrphan(ctx, sale.Name(req.NamespacedName)), nil
	case err != nil:
	case !fs.DeletionTimestamp.IsZero():
		after, err = r.finalize(ctx, &fs)
	case r.memory.hasReplaced(&fs):
		// The cache has yet to show this controller's last write, whose arrival brings the next pass.
	default:
		after, err = r.enforce(ctx, &fs)
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return ctrl.Result{RequeueAfter: retryInterval}, nil
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: after}, nil
}

func (r *Reconciler) enforce(ctx context.Context, fs *v1alpha1.FlashSale) (time.Duration, error) {
	if err := r.patchFinalizers(ctx, fs, controllerutil.AddFinalizer); err != nil {
		return 0, err
	}
	found := r.observe(ctx, fs)
	if errors.Is(found.trouble, errOutdated) {
		return retryInterval, nil
	}
	return r.publish(ctx, fs, found)
}

func (r *Reconciler) patchFinalizers(ctx context.Context, fs *v1alpha1.FlashSale, change func(client.Object, string) bool) error {
	before := fs.DeepCopy()
	if !change(fs, v1alpha1.Finalizer) {
		return nil
	}
	return r.client.Patch(ctx, fs, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

func nameOf(fs *v1alpha1.FlashSale) sale.Name {
	return sale.Name{Namespace: fs.Namespace, Name: fs.Name}
}
