package acceptance

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"flashsale.dev/operator/internal/testbed"
)

func TestARunningEndpointFollowsTheAuthFileAndLogsNoCredential(t *testing.T) {
	t.Parallel()
	in := install(t, &installation{})
	s := in.open(t, stock(5), always)
	stale := claims("ann")
	stale["exp"] = time.Now().Add(-time.Hour).Unix()
	const newKey = "the-key-after-the-rotation"
	refused := []string{sign(stale, tokenSecret), sign(claims("ann"), "not-the-secret-of-the-login"), newKey}
	for _, credential := range refused {
		s.as(credential).buy("ann", "k").want("401 unauthorized")
	}
	ann := s.browser("ann")
	ann.buy("", "k").want("201 sold")
	s.submit("k", "{}", "Cookie", strings.Repeat("x", 16<<10)).want("431 too_large")
	s.admin().post("/resume").want("200")

	rotated := "apiKeys: [{key: " + newKey + `, namespaces: ["*"]}`
	must(t, os.WriteFile(in.auth.Path, []byte(rotated), 0o600))
	testbed.Eventually(t, func() error {
		if metric(t, in.endpoints[0], "flashsale_auth_file_stale") != 1 {
			return errors.New("the broken file is not reported")
		}
		return nil
	})
	s.sell(1)
	must(t, os.WriteFile(in.auth.Path, []byte(rotated+"]"), 0o600))
	s.until("200", func() answer { return s.as(newKey).get("") })
	s.get("").want("401 unauthorized")
	ann.get("").want("401 unauthorized")

	for _, secret := range append(refused, in.auth.Key, in.auth.AdminKey, tokenSecret, ann.credential) {
		if strings.Contains(in.logs(), secret) {
			t.Errorf("the log has %s", secret)
		}
	}
}
