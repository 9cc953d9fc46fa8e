package gitops

import (
	"errors"
	"strings"
	"testing"

	"flashsale.dev/operator/internal/testbed"
	"flashsale.dev/operator/internal/testbed/kube"
)

func TestNoKubectlDeleteOfTheInstallErasesDataUntilItsGuardIsRemoved(t *testing.T) {
	// A cluster of its own, since the other tests need the CRD that this one ends by erasing.
	own, err := kube.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer own.Stop()
	try := func(args ...string) (string, error) { return own.Kubectl(t.Context(), "", args...) }
	must := func(args ...string) string {
		t.Helper()
		out, err := try(args...)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	const (
		namespace = "namespace/flashsale-system"
		crd       = "crd/flashsales.flashsale.dev"
		guard     = "validatingadmissionpolicy,validatingadmissionpolicybinding"
	)
	install, timeout := "--kustomize="+testbed.Path("config", "default"), "--timeout="+testbed.Patience.String()
	refusedTwice := func(args ...string) error {
		if _, err := try(args...); err == nil || strings.Count(err.Error(), "kept on purpose") != 2 {
			return errors.Join(errors.New("want the namespace and the CRD kept"), err)
		}
		return nil
	}

	must("apply", install)
	// The API server takes up a policy, and drops one, a moment after the write.
	testbed.Eventually(t, func() error { return refusedTwice("delete", namespace, crd, "--dry-run=server") })
	must("delete", install, "--selector=!flashsale.dev/keep", timeout)
	for range 2 {
		must("apply", install)
		for range 2 {
			if err := refusedTwice("delete", install, timeout); err != nil {
				t.Fatal(err)
			}
		}
	}
	// Without this, the runs above could have passed in the moment before a deleted policy was dropped.
	if left := strings.Fields(must("get", guard, "-o=name")); len(left) != 2 {
		t.Fatalf("of the guard, only %v is left", left)
	}

	must("delete", guard, "flashsale-keep", "--wait=false")
	must("patch", guard, "flashsale-keep", "--type=merge", `--patch={"metadata": {"finalizers": null}}`)
	testbed.Eventually(t, func() error {
		_, err := try("delete", namespace, crd, "--ignore-not-found", "--wait=false")
		return err
	})
}
