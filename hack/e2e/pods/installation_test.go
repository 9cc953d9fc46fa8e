//go:build e2e

package pods

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"flashsale.dev/operator/internal/client"
	"flashsale.dev/operator/internal/sale"
)

const (
	ours       = "--selector=app.kubernetes.io/name=flashsale"
	endpoints  = ours + ",app.kubernetes.io/component=endpoint"
	stock      = 1_000_000
	saleFormat = `
apiVersion: flashsale.dev/v1alpha1
kind: FlashSale
metadata: {name: %s, namespace: %s}
spec:
  goods: [{id: ticket, stock: %d}]
  windows: [{start: "2020-01-01T00:00:00Z"}]
`
)

// installation is the namespace that FlashSale runs in.
type installation string

func (i installation) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return kubectl(t, append(args, "--namespace="+string(i))...)
}

// settle waits until every pod is of the latest revision and ready, and the old ones are gone.
func (i installation) settle(t *testing.T) {
	t.Helper()
	i.kubectl(t, "rollout", "status", "deployments,statefulsets", ours, timeout)
	eventually(t, prints("", "get", "pods", ours, "-n", string(i), "-o=jsonpath={.items[*].metadata.deletionTimestamp}"))
}

func (i installation) scale(t *testing.T, workload string, replicas int) {
	t.Helper()
	i.kubectl(t, "scale", workload, fmt.Sprint("--replicas=", replicas))
	// A rollout counts as done before the pods of a workload scaled to zero are told to stop.
	eventually(t, prints("", "get", workload, "-n", string(i),
		fmt.Sprintf(`-o=go-template={{if ne (or .status.readyReplicas 0) %d}}waiting{{end}}`, replicas)))
	i.settle(t)
}

// endpointPods names the pods behind the Service.
func (i installation) endpointPods(t *testing.T) []string {
	t.Helper()
	return strings.Fields(i.kubectl(t, "get", "pods", endpoints, "-o=name"))
}

// generatedKey reads the API key that the installation made for itself.
func (i installation) generatedKey(t *testing.T) string {
	t.Helper()
	var file struct{ APIKeys []struct{ Key string } }
	text := i.kubectl(t, "get", "secret", "flashsale-auth", `-o=go-template={{index .data "auth.yaml" | base64decode}}`)
	if err := yaml.Unmarshal([]byte(text), &file); err != nil || len(file.APIKeys) != 1 {
		t.Fatalf("flashsale-auth has %d keys, want 1: %v", len(file.APIKeys), err)
	}
	return file.APIKeys[0].Key
}

// open applies a sale, waits as a pipeline would, and returns a shop that buys through the Service.
func (i installation) open(t *testing.T, name sale.Name, key string) *shop {
	t.Helper()
	feed(t, fmt.Sprintf(saleFormat, name.Name, name.Namespace, stock), "kubectl", "apply", "-f", "-")
	kubectl(t, "wait", "--for=condition=Ready", "flashsale/"+name.Name, "-n", name.Namespace, timeout)

	address := net.JoinHostPort(i.kubectl(t, "get", "service", "flashsale", "-o=jsonpath={.spec.clusterIP}"), "80")
	s := &shop{name: name, api: client.New("http://"+address, name, key)}
	eventually(t, func() error {
		// Short, as a connection made before the node knows a new Service is never answered.
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		if _, err := s.api.Report(ctx); err != nil {
			return fmt.Errorf("these tests need a route to Service addresses: %w", err)
		}
		return nil
	})
	return s
}

// eraseAfter shows the pods' state if the test fails, and then removes all that an install can leave.
func (i installation) eraseAfter(t *testing.T) {
	t.Cleanup(func() {
		ns := "--namespace=" + string(i)
		commands := [][]string{
			{"label", "namespace/" + string(i), crd, "flashsale.dev/keep-"},
			// While the controller is there to close the sales.
			{"delete", crd, "--ignore-not-found", timeout},
			{"delete", "clusterrolebindings,clusterroles", ours},
			{"delete", "namespace", string(i), "--ignore-not-found", timeout},
		}
		// The chart has no guard.
		guard, err := try("", "kubectl", "get", "validatingadmissionpolicybindings,validatingadmissionpolicies", "flashsale-keep", "--ignore-not-found", "-o=name")
		if err != nil {
			t.Error(err)
		}
		for object := range strings.FieldsSeq(guard) {
			commands = append([][]string{
				{"delete", object, "--wait=false"},
				{"patch", object, "--type=merge", `--patch={"metadata": {"finalizers": null}}`},
			}, commands...)
		}
		if t.Failed() {
			commands = append([][]string{
				{"get", "pods,persistentvolumeclaims,events", ns},
				{"get", "flashsales", "--all-namespaces", "-o=yaml"},
				{"logs", ours, ns, "--all-containers", "--prefix", "--tail=40", "--ignore-errors"},
			}, commands...)
		}
		for _, args := range commands {
			if out, err := try("", "kubectl", args...); err != nil {
				t.Error(err)
			} else if t.Failed() {
				t.Log(out)
			}
		}
	})
}
