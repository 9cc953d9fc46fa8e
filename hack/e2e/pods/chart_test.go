//go:build e2e

package pods

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
)

func TestThePackagedChartSellsThroughUpgradesAndReinstalls(t *testing.T) {
	in := installation(namespace(t, "flashsale-e2e-chart"))
	name := sale.Name{Namespace: namespace(t, "flashsale-e2e-store"), Name: "tickets"}
	in.eraseAfter(t)

	t.Chdir(t.TempDir())
	run(t, "helm", "package", testbed.Path("config", "chart"))
	packages, _ := filepath.Glob("flashsale-*.tgz")
	if len(packages) != 1 {
		t.Fatalf("helm package wrote %v", packages)
	}
	install := func(t *testing.T, values string) {
		feed(t, values, "helm", "upgrade", "--install", "flashsale", packages[0], "-n", string(in),
			"--set=image="+*image, "--values=-", "--wait", timeout)
		in.settle(t)
	}
	var s *shop
	var key string

	step(t, "sells with nothing else set up", func(t *testing.T) {
		install(t, "")
		key = in.generatedKey(t)
		s = in.open(t, name, key)
		s.expectSelling(t)
	})

	step(t, "fails no purchase in an upgrade", func(t *testing.T) {
		expectSeamlessRollout(t, in, s, func() { install(t, "{endpoint: {maxConnections: 9000}, controller: {podAnnotations: {a: b}}}") })
	})

	step(t, "keeps its key and orders through an uninstall", func(t *testing.T) {
		run(t, "helm", "uninstall", "flashsale", "-n", string(in), "--wait", timeout)
		eventually(t, prints("", "get", "pods", "-n", string(in), "-o=name"))
		install(t, "")
		in.open(t, name, key).expectOrders(t, s.orders())
	})

	step(t, "sells on an external Redis over TLS with the administrator's key", func(t *testing.T) {
		kubectl(t, "delete", "flashsale", name.Name, "-n", name.Namespace, timeout)
		startExternalRedis(t, in)
		ownKey := "own-" + rand.Text()
		in.kubectl(t, "create", "secret", "generic", "own-auth",
			fmt.Sprintf("--from-literal=auth.yaml=apiKeys: [{name: shop, key: %s, namespaces: [%s]}]", ownKey, name.Namespace))
		install(t, `
auth: {existingSecret: own-auth}
redis: {url: "rediss://own-redis:6379", passwordSecret: own-redis, caSecret: own-redis}`)
		eventually(t, prints("", "get", "statefulsets", "-n", string(in), "-o=name"))
		in.open(t, name, ownKey).expectSelling(t)
	})
}

const externalRedis = `
apiVersion: v1
kind: Pod
metadata: {name: own-redis, labels: {app: own-redis}}
spec:
  containers:
  - name: redis
    image: %s
    command: [redis-server, --dir, /data, --appendonly, "yes", --requirepass, $(password), --port, "0", --tls-port, "6379",
      --tls-cert-file, /tls/ca.crt, --tls-key-file, /tls/tls.key, --tls-auth-clients, "no"]
    env: [{name: password, valueFrom: {secretKeyRef: {name: own-redis, key: password}}}]
    volumeMounts: [{name: data, mountPath: /data}, {name: tls, mountPath: /tls}]
    securityContext: {runAsNonRoot: true, runAsUser: 999, allowPrivilegeEscalation: false,
      capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}
  volumes: [{name: data, emptyDir: {}}, {name: tls, secret: {secretName: own-redis}}]
`

func startExternalRedis(t *testing.T, in installation) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{DNSNames: []string{"own-redis"}, NotAfter: time.Now().Add(24 * time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	key, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		t.Fatal(err)
	}
	in.kubectl(t, "create", "secret", "generic", "own-redis", "--from-literal=password=p@ss/w#rd?%41",
		"--from-literal=ca.crt="+string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		"--from-literal=tls.key="+string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))

	redisImage := in.kubectl(t, "get", "statefulset/flashsale-redis", "-o=jsonpath={.spec.template.spec.containers[0].image}")
	feed(t, fmt.Sprintf(externalRedis, redisImage), "kubectl", "create", "-n", string(in), "-f", "-")
	in.kubectl(t, "expose", "pod/own-redis", "--port=6379")
	in.kubectl(t, "wait", "--for=condition=Ready", "pod/own-redis", timeout)
}
