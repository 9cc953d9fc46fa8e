package monitoring_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"flashsale.dev/operator/internal/client"
	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
	"flashsale.dev/operator/internal/testbed/kube"
)

const manifest = `
apiVersion: flashsale.dev/v1alpha1
kind: FlashSale
metadata: {name: drop}
spec:
  goods: [{id: hat, stock: 10}]
  windows: [{start: "2020-01-01T00:00:00Z"}]
`

func TestAlertsFireOnFaultsAndNotOnAHealthyStampede(t *testing.T) {
	if err := promtoolTest("testdata/alerts_test.yaml"); err != nil {
		t.Fatal(err)
	}
}

func TestEveryQueryFindsDataInARealOperatorsMetrics(t *testing.T) {
	queries := append(dashboardQueries(t), alertSelectors(t)...)
	operator := sellSomething(t)
	path := filepath.Join(t.TempDir(), "queries.json")
	// The controller's gauges follow a moment after the purchases.
	testbed.Eventually(t, func() error {
		var checks []any
		for _, query := range queries {
			checks = append(checks, map[string]any{
				// The comparison drops NaN, which an empty histogram gives.
				"expr": "count((" + query + ") > -Inf) > bool 0", "eval_time": "5m",
				"exp_samples": []any{map[string]any{"labels": "{}", "value": 1}},
			})
		}
		test, err := json.Marshal(map[string]any{"tests": []any{map[string]any{
			"interval": "1m", "input_series": scrape(t, operator.MetricsURL()), "promql_expr_test": checks,
		}}})
		must(t, err)
		must(t, os.WriteFile(path, test, 0o600))
		return promtoolTest(path)
	})
}

func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal(read(t, "dashboard.json"), &dashboard, json.MatchCaseInsensitiveNames(true)))
	variables := strings.NewReplacer("$sale_namespace", "default", "$sale", "drop", "$__rate_interval", "5m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	labelValues := regexp.MustCompile(`^label_values\((\w+)\{?(.*?)\}?, (\w+)\)$`)
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			queries = append(queries, labelValues.ReplaceAllString(variables.Replace(variable.Query), `$1{$3!="", $2}`))
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	return queries
}

func alertSelectors(t *testing.T) []string {
	return regexp.MustCompile(`flashsale_\w+(\{[^}]*\})?`).FindAllString(string(read(t, "alerts.yaml")), -1)
}

func sellSomething(t *testing.T) *testbed.Operator {
	stack, err := kube.StartStack()
	must(t, err)
	t.Cleanup(stack.Stop)
	_, err = stack.Kubectl(t.Context(), manifest, "apply", "-f", "-")
	must(t, err)
	operator, keys := stack.Operator, stack.Auth

	drop := sale.Name{Namespace: "default", Name: "drop"}
	buy := func(key string) error {
		_, err := client.New(operator.URL(), drop, key).Buy(t.Context(),
			sale.Purchase{Buyer: rand.Text(), Key: "cart", Items: []sale.Item{{Good: "hat", Quantity: 1}}})
		return err
	}
	testbed.Eventually(t, func() error { return buy(keys.Key) })
	if err := buy("wrong"); client.Code(err) != sale.CodeUnauthorized {
		t.Fatalf("a wrong key got %v", err)
	}
	api := client.New(operator.URL(), drop, keys.Key)
	events, err := api.EventPage(t.Context(), client.EventQuery{})
	must(t, err)
	must(t, api.Ack(t.Context(), "erp", events.Cursor))
	return operator
}

// scrape returns the operator's own series for promtool, each as if it had risen by its value every minute.
func scrape(t *testing.T, url string) (series []any) {
	response, err := http.Get(url)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	for _, sample := range regexp.MustCompile(`(?m)^(flashsale_.*) (\S+)$`).FindAllStringSubmatch(string(text), -1) {
		series = append(series, map[string]string{"series": sample[1], "values": "0+" + sample[2] + "x5"})
	}
	return series
}

func promtoolTest(path string) error {
	promtool, err := testbed.Tool("promtool")
	if err != nil {
		return err
	}
	if out, err := exec.Command(promtool, "test", "rules", path).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
