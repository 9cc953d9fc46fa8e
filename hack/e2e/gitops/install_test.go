package gitops

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"flashsale.dev/operator/internal/testbed"
)

// render does what Argo CD does with the chart. A refusal's text is in the output.
func render(t *testing.T, values string, args ...string) (string, error) {
	t.Helper()
	helm, err := testbed.Tool("helm")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), helm, append([]string{"template", testbed.Path("config", "chart"), "--values=-"}, args...)...)
	cmd.Env, cmd.Stdin = cluster.Environ(), strings.NewReader(values)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func mustRender(t *testing.T, values string, args ...string) string {
	t.Helper()
	out, err := render(t, values, args...)
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return out
}

// sync applies manifests and lists their versions. A pod that is not restricted draws a warning, and so fails.
func sync(t *testing.T, manifests string) string {
	t.Helper()
	kubectl(t, manifests, "apply", "--server-side", "--force-conflicts", "--warnings-as-errors", "-f", "-")
	return kubectl(t, manifests, "get", "-f", "-", "-o=custom-columns=:.kind,:.metadata.name,:.metadata.resourceVersion")
}

func restrictedNamespace(t *testing.T, name string) string {
	t.Helper()
	kubectl(t, "", "create", "namespace", name)
	kubectl(t, "", "label", "namespace", name, "pod-security.kubernetes.io/warn=restricted")
	return "--namespace=" + name
}

func TestSyncingAnInstallAgainChangesNothing(t *testing.T) {
	chartNamespace := restrictedNamespace(t, "chart")
	for name, manifests := range map[string]func() string{
		"kustomize": func() string { return kubectl(t, "", "kustomize", testbed.Path("config", "default")) },
		"chart":     func() string { return mustRender(t, "", chartNamespace) },
	} {
		t.Run(name, func(t *testing.T) {
			first := sync(t, manifests())
			if diff := cmp.Diff(first, sync(t, manifests())); diff != "" {
				t.Errorf("the second sync wrote (-first +second):\n%s", diff)
			}
			if strings.Contains(first, "Secret") {
				t.Errorf("a Secret is among the manifests:\n%s", first)
			}
		})
	}
}

// foreignKind stands in for another project's CRD, without its schema.
const foreignKind = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[2]ss.%[3]s
  annotations: {api-approved.kubernetes.io: "unapproved, for a test"}
spec:
  group: %[3]s
  names: {kind: %[1]s, plural: %[2]ss}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

func TestTheChartsOptionsReachTheCluster(t *testing.T) {
	for kind, group := range map[string]string{"HTTPRoute": "gateway.networking.k8s.io", "ServiceMonitor": "monitoring.coreos.com"} {
		kubectl(t, fmt.Sprintf(foreignKind, kind, strings.ToLower(kind), group), "apply", "-f", "-")
		testbed.Eventually(t, func() error {
			_, err := cluster.Kubectl(t.Context(), "", "get", kind)
			return err
		})
	}
	for _, c := range []struct {
		name, values   string
		has, hasNoneOf []string
	}{
		{
			name:      "external-redis",
			values:    `redis: {url: "rediss://redis.example.com", caSecret: ca}`,
			has:       []string{"rediss://redis.example.com", "--redis-ca-file=", "--auth-secret="},
			hasNoneOf: []string{"StatefulSet", "REDIS_PASSWORD", "--redis-secret="},
		},
		{
			name:      "own-secrets",
			values:    `{auth: {existingSecret: own-keys}, redis: {passwordSecret: own-password}}`,
			has:       []string{"own-keys", "own-password", "StatefulSet"},
			hasNoneOf: []string{"bootstrap", "[secrets]", "flashsale-auth"},
		},
		{
			name:      "autoscaling",
			values:    `autoscaling: {enabled: true}`,
			has:       []string{"minReplicas: 2"},
			hasNoneOf: []string{" replicas: 2"},
		},
		{
			name:   "ingress",
			values: `ingress: {enabled: true, host: sale.example.com, className: public, tlsSecret: sale-tls, annotations: {a: b}}`,
			has:    []string{"sale.example.com", "sale-tls"},
		},
		{
			name:   "gateway",
			values: `{service: {port: 8000}, httpRoute: {enabled: true, parentRefs: [{name: public}], hostnames: [sale.example.com]}}`,
			has:    []string{"kind: HTTPRoute", "name: flashsale, port: 8000", "name: public", "sale.example.com"},
		},
		{
			name:   "monitoring",
			values: `serviceMonitor: {enabled: true, labels: {release: prometheus}}`,
			has:    []string{"kind: ServiceMonitor", "flashsale-metrics", "release: prometheus"},
		},
		{
			name: "placement",
			values: `
imagePullSecrets: [{name: registry}]
controller: {takeOverFrom: 0b1c, extraEnv: [{name: A, value: b}], extraArgs: [--metrics-bind-address=0]}
endpoint: {maxConnections: 1000000, nodeSelector: {pool: sales}, tolerations: [{operator: Exists}], podAnnotations: {a: b}}
redis: {bundled: {user: null, storageClassName: fast, priorityClassName: high, networkPolicy: false}}`,
			has:       []string{"--take-over-from=0b1c", "--max-connections=1000000", "pool: sales", "fast", "high"},
			hasNoneOf: []string{"runAsUser", "NetworkPolicy"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			manifests := mustRender(t, c.values, restrictedNamespace(t, c.name), "--set=crd.install=false")
			sync(t, manifests)
			for _, text := range c.has {
				if !strings.Contains(manifests, text) {
					t.Errorf("%q is missing", text)
				}
			}
			for _, text := range c.hasNoneOf {
				if strings.Contains(manifests, text) {
					t.Errorf("%q is there", text)
				}
			}
		})
	}
}

func TestMistakenValuesAreRefusedByName(t *testing.T) {
	for values, want := range map[string]string{
		`endpoint: {replica: 3}`:             "replica",
		`redis: {durability: always}`:        "durability",
		`redis: {bundled: {maxMemory: 1Gi}}`: "maxMemory",
		`redis: {prefix: }`:                  "prefix",
		`ingress: {enabled: true}`:           "ingress.host is empty",
		`httpRoute: {enabled: true}`:         "httpRoute.parentRefs is empty",
		`redis: {caSecret: ca}`:              "redis.url is empty",
	} {
		if out, err := render(t, values); err == nil || !strings.Contains(out, want) {
			t.Errorf("%s: got error %v, want one that names %q\n%s", values, err, want, out)
		}
	}
}
