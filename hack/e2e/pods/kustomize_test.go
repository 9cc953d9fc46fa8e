//go:build e2e

package pods

import (
	"slices"
	"strings"
	"testing"

	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
)

func TestTheKustomizeInstallSellsThroughRestartsAndReinstalls(t *testing.T) {
	const in = installation("flashsale-system")
	deploy := func(t *testing.T) { run(t, "make", "-C", testbed.Path(), "deploy", "IMG="+*image) }
	name := sale.Name{Namespace: namespace(t, "flashsale-e2e-shop"), Name: "tickets"}
	in.eraseAfter(t)
	var s *shop

	step(t, "sells with nothing else set up", func(t *testing.T) {
		deploy(t)
		s = in.open(t, name, in.generatedKey(t))
		s.expectSelling(t)
	})

	step(t, "grants the least privilege", func(t *testing.T) { expectLeastPrivilege(t, in, name.Namespace) })

	step(t, "serves the plugin through a port-forward", func(t *testing.T) {
		plugin, err := testbed.Build("cmd/kubectl-flashsale")
		if err != nil {
			t.Fatal(err)
		}
		if out := run(t, plugin, "status", name.Name, "-n", name.Namespace); !strings.Contains(out, "Open") {
			t.Errorf("status does not show the sale as open:\n%s", out)
		}
		run(t, plugin, "buy", name.Name, "-n", name.Namespace)
		eventually(t, prints("2", "get", "flashsale", name.Name, "-n", name.Namespace, "-o=jsonpath={.status.sold}"))
	})

	step(t, "fails no purchase in a rolling restart", func(t *testing.T) {
		expectSeamlessRollout(t, in, s, func() { in.kubectl(t, "rollout", "restart", "deployment/flashsale-endpoint") })
	})

	step(t, "loses no order with its Redis pod", func(t *testing.T) {
		s.busy(t, func() {
			in.kubectl(t, "delete", "pod", "flashsale-redis-0", timeout)
			in.settle(t)
		})
		s.expectOrders(t, s.orders())
	})

	step(t, "sells without a controller", func(t *testing.T) {
		s.undisturbedBy(t, func() { in.scale(t, "deployment/flashsale-controller", 0) })
		in.scale(t, "deployment/flashsale-controller", 1)
		s.expectOrders(t, s.orders())
	})

	step(t, "lets a sale's namespace go while Redis is down", func(t *testing.T) {
		doomed := sale.Name{Namespace: namespace(t, "flashsale-e2e-doomed"), Name: "tickets"}
		in.open(t, doomed, in.generatedKey(t))
		in.scale(t, "statefulset/flashsale-redis", 0)
		kubectl(t, "delete", "namespace", doomed.Namespace, timeout)
	})

	step(t, "keeps its key and orders through kubectl delete -k", func(t *testing.T) {
		key := in.generatedKey(t)
		for range 2 {
			_, err := try("", "kubectl", "delete", "-k", testbed.Path("config", "default"), timeout)
			if err == nil || strings.Count(err.Error(), "kept on purpose") != 2 {
				t.Fatalf("want the namespace and the CRD kept, got: %v", err)
			}
			eventually(t, prints("", "get", "pods", "-n", string(in), "-o=name"))
		}
		deploy(t)
		in.open(t, name, key).expectOrders(t, s.orders())
	})
}

// expectSeamlessRollout checks that start replaces every endpoint pod, and that no buyer notices.
func expectSeamlessRollout(t *testing.T, in installation, s *shop, start func()) {
	t.Helper()
	old := in.endpointPods(t)
	s.undisturbedBy(t, func() {
		start()
		in.settle(t)
	})
	now := in.endpointPods(t)
	if len(now) != 2 || slices.ContainsFunc(now, func(pod string) bool { return slices.Contains(old, pod) }) {
		t.Errorf("endpoint pods went from %v to %v, want two new ones", old, now)
	}
	s.expectOrders(t, s.orders())
}

func expectLeastPrivilege(t *testing.T, in installation, tenant string) {
	controller := "system:serviceaccount:" + string(in) + ":flashsale-controller"
	for _, role := range []string{"view", "edit", "admin"} {
		kubectl(t, "create", "rolebinding", role, "--clusterrole="+role, "--user="+role, "-n", tenant)
	}
	for _, c := range []struct{ user, action, namespace, want string }{
		{"view", "list flashsales", tenant, "yes"},
		{"edit", "patch flashsales", tenant, "yes"},
		{"admin", "delete flashsales", tenant, "yes"},
		{"view", "patch flashsales", tenant, "no"},
		{"edit", "patch flashsales --subresource=status", tenant, "no"},
		{controller, "get secrets", string(in), "no"},
		{controller, "list secrets", string(in), "no"},
		{controller, "get secrets", tenant, "no"},
		{controller, "create secrets", tenant, "no"},
		{controller, "delete flashsales", tenant, "no"},
	} {
		// A "no" is an exit status too.
		got, _ := try("", "kubectl", append([]string{"auth", "can-i", "--as", c.user, "-n", c.namespace}, strings.Fields(c.action)...)...)
		if got != c.want {
			t.Errorf("can %s %s in %s? %q, want %q", c.user, c.action, c.namespace, got, c.want)
		}
	}
	if got := in.kubectl(t, "get", "pods", endpoints, "-o=jsonpath={.items[*].spec.volumes[*].name}"); got != "auth auth" {
		t.Errorf("the two endpoints mount %q, want only auth and no service account token", got)
	}
}
