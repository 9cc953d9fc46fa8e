// Command flashsale-operator runs the controller, the purchase endpoint, or both.
package main

import (
	"context"
	"fmt"
	"math"
	"net"
	"os"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"flashsale.dev/operator/api/v1alpha1"
	"flashsale.dev/operator/controllers"
	"flashsale.dev/operator/internal/auth"
	"flashsale.dev/operator/internal/endpoint"
	"flashsale.dev/operator/internal/ledger"
)

func main() {
	var err error
	if len(os.Args) > 1 && os.Args[1] == "bootstrap" {
		err = runBootstrap(os.Args[2:])
	} else {
		err = run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "flashsale-operator:", err)
		os.Exit(1)
	}
}

func run() error {
	s, err := parseFlags()
	if err != nil {
		return err
	}
	log := zap.New(zap.UseFlagOptions(&s.log))
	ctrl.SetLogger(log)
	klog.SetLogger(log)
	s.redis.Log = log.WithName("ledger")
	store, err := ledger.Open(s.redis)
	if err != nil {
		return err
	}
	defer func() { _ = store.Close() }()

	// Probes, metrics and the watch on the ledgers last until the endpoint has drained.
	background, stop := context.WithCancel(context.Background())
	defer stop()
	group, ctx := errgroup.WithContext(ctrl.SetupSignalHandler())
	if s.servesEndpoint() {
		if os.Getenv("GOGC") == "" {
			// Most of its heap is buffers and caches, and a request leaves little garbage, so headroom buys little speed.
			debug.SetGCPercent(40)
		}
		gate, err := auth.Open(background, s.authFile, log.WithName("auth"))
		if err != nil {
			return err
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.listen)
		if err != nil {
			return fmt.Errorf("--listen: %w", err)
		}
		log.Info("Taking purchases", "address", listener.Addr().String())
		group.Go(func() error {
			return endpoint.Serve(ctx, listener, endpoint.Options{
				Store: store, Gate: gate, Metrics: metrics.Registry, Log: log.WithName("endpoint"),
				MaxConnections: s.maxConnections, ShutdownDelay: s.shutdownDelay,
			})
		})
	}
	if s.role != roleEndpoint {
		manager, err := newManager(s, store)
		if err != nil {
			return err
		}
		group.Go(func() error { return manager.Start(ctx) })
	}
	if err := serveDiagnostics(background, s, ctx.Done()); err != nil {
		return err
	}
	go store.Watch(background)
	return group.Wait()
}

func newManager(s *settings, store *ledger.Store) (ctrl.Manager, error) {
	config, err := ctrl.GetConfig()
	if err != nil {
		return nil, fmt.Errorf("%w; set --kubeconfig, or run with --role=endpoint", err)
	}
	scheme := runtime.NewScheme()
	if err := (&runtime.SchemeBuilder{clientgoscheme.AddToScheme, v1alpha1.AddToScheme}).AddToScheme(scheme); err != nil {
		return nil, err
	}
	options := ctrl.Options{
		Scheme:         scheme,
		Cache:          cache.Options{DefaultTransform: cache.TransformStripManagedFields()},
		Metrics:        metricsserver.Options{BindAddress: off},
		LeaderElection: s.leaderElect, LeaderElectionID: v1alpha1.GroupVersion.Group, LeaderElectionReleaseOnCancel: true,
	}
	// Giving up on an API server that is down, or on a CRD that is not installed yet, would stop the endpoint too.
	options.Controller.CacheSyncTimeout = math.MaxInt64
	if os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		// Outside a pod there is no namespace of its own for the Lease.
		options.LeaderElectionNamespace = "default"
	}
	manager, err := ctrl.NewManager(config, options)
	if err != nil {
		return nil, err
	}
	return manager, controllers.Setup(manager, store, s.takeOverFrom)
}
