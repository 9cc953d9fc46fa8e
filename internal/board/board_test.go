package board_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"flashsale.dev/operator/internal/client"
	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
	"flashsale.dev/operator/internal/testbed/kube"
)

const (
	alwaysOpen = `windows: [{start: "2020-01-01T00:00:00Z"}]`
	foreignKey = "a-key-for-another-namespace"
)

type shop struct {
	cluster  *kube.Cluster
	operator *testbed.Operator
	keys     testbed.AuthFile
}

func startShop(t *testing.T) shop {
	cluster, err := kube.Start()
	must(t, err)
	t.Cleanup(cluster.Stop)
	keys, err := testbed.WriteAuthFile(t.TempDir(), "- {key: "+foreignKey+", namespaces: [other]}")
	must(t, err)
	operator, err := testbed.StartOperator("--kubeconfig="+cluster.Kubeconfig, "--auth-file="+keys.Path,
		"--redis-url="+testbed.Redis(t).URL(), "--redis-durability=none")
	must(t, err)
	t.Cleanup(operator.Stop)
	return shop{cluster, operator, keys}
}

func (s shop) url(name string) string { return s.operator.URL() + "/v1/sales/default/" + name }

// apply returns an administrator's client once the sale is Ready.
func (s shop) apply(t *testing.T, name string, spec ...string) *client.Client {
	t.Helper()
	_, err := s.cluster.Kubectl(t.Context(), "apiVersion: flashsale.dev/v1alpha1\nkind: FlashSale\nmetadata: {name: "+name+
		"}\nspec: {"+strings.Join(spec, ", ")+"}", "apply", "-f", "-")
	must(t, err)
	_, err = s.cluster.Kubectl(t.Context(), "", "wait", "--for=condition=Ready", "--timeout="+testbed.Patience.String(), "flashsale/"+name)
	must(t, err)
	return client.New(s.operator.URL(), sale.Name{Namespace: "default", Name: name}, s.keys.AdminKey)
}

func buy(t *testing.T, api *client.Client, good string) (client.Receipt, error) {
	return api.Buy(t.Context(), sale.Purchase{Buyer: rand.Text(), Key: "cart", Items: []sale.Item{{Good: good, Quantity: 1}}})
}

func TestTheBoardShowsASaleLiveInABrowser(t *testing.T) {
	s, browser := startShop(t), startBrowser(t)

	t.Run("follows a public sale to its sell-out, and shows markup as text", func(t *testing.T) {
		const good = "<img src=x>"
		api := s.apply(t, "drop", `goods: [{id: "`+good+`", stock: 4}]`, "hold: 1h, public: true", alwaysOpen)
		b := openBoard(t, browser, s.url("drop"))
		b.shows("header", "default drop Open$")
		b.shows("#rate", "^0$")
		for i := range 3 {
			order, err := buy(t, api, good)
			must(t, err)
			if i > 0 {
				_, err = api.Act(t.Context(), order.ID, sale.Confirm)
				must(t, err)
			}
		}
		b.shows("#totals", "^SOLD 2 HELD 1 REMAINING 1 STOCK 4$")
		b.shows("#goods", "^<img src=x> 1 left 2 sold · 1 held · of 4$")
		b.yields(`[...document.querySelectorAll("#goods .bar i")].map(part => part.style.width)`, "^50%,25%$")
		b.yields("document.images.length", "^0$")
		b.shows("#pace-note", `^peak (0\.)?[1-9].* · 3 in all$`)
		for i := range 6 {
			if _, err := buy(t, api, good); (client.Code(err) == sale.CodeSoldOut) != (i > 0) {
				t.Fatalf("attempt %d: %v", i, err)
			}
		}
		b.shows("#phase", "^Sold out$")
		b.shows("#refusals", "^Sold out 5$")
		b.fitsDesktopAndPhone("one-good")
	})

	t.Run("asks for a key, explains a wrong one and stores none", func(t *testing.T) {
		s.apply(t, "private", "goods: [{id: hat, stock: 7}]", alwaysOpen)
		b := openBoard(t, browser, s.url("private"))
		b.shows("#sign-in", "API key")
		b.fitsDesktopAndPhone("sign-in")
		for key, complaint := range map[string]string{"wrong": "not known", foreignKey: "not for this namespace", "“" + s.keys.Key + "”": "plain text"} {
			b.enter("#key", key+"\r")
			b.shows("#trouble", complaint)
			b.shows("#board", "^$")
		}
		b.enter("#key", " "+s.keys.Key+" \r")
		b.shows("#stock", "^7$")
		b.shows("#trouble", "^$")
		b.yields("localStorage.length + sessionStorage.length + document.cookie + location.search + location.hash", "^0$")
		b.enter("#forget", "\r")
		b.shows("#sign-in", "API key")
	})

	t.Run("counts down by the server's clock, not the browser's", func(t *testing.T) {
		window := func(from, to time.Duration) string {
			return fmt.Sprintf("goods: [{id: hat, stock: 7}], public: true, windows: [{start: %q, end: %q}]",
				time.Now().Add(from).Format(time.RFC3339), time.Now().Add(to).Format(time.RFC3339))
		}
		s.apply(t, "soon", window(51*time.Hour, 52*time.Hour))
		b := openBoard(t, browser, s.url("soon"))
		_, err := chromedp.Call(b.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
			Source: "Date = class extends Date { constructor(...at) { super(...at.length ? at : [0]) } static now() { return 0 } }",
		})
		must(t, err)
		must(t, chromedp.Do(b.ctx, chromedp.Reload()))
		b.shows("header", `Scheduled OPENS IN 2d 02:5\d:\d\d`)
		s.apply(t, "soon", window(-time.Hour, time.Hour))
		b.shows("header", `Open CLOSES IN 00:5\d:\d\d`)
		s.apply(t, "soon", window(-time.Hour, -time.Minute))
		b.shows("header", "Ended$")
	})

	t.Run("fits 200 goods with long names and large stock, and finds one", func(t *testing.T) {
		goods := []string{"{id: " + strings.Repeat("W", 128) + ", stock: 1000000000}"}
		for i := 1; i < 200; i++ {
			goods = append(goods, fmt.Sprintf("{id: Seat-%03d, stock: %d}", i, 1+i%4))
		}
		api := s.apply(t, "arena", "goods: ["+strings.Join(goods, ",")+"], public: true", alwaysOpen)
		for i := 1; i < 200; i += 3 {
			_, err := buy(t, api, fmt.Sprintf("Seat-%03d", i))
			must(t, err)
		}
		b := openBoard(t, browser, s.url("arena"))
		b.shows("#sold", "^67$")
		b.yields(`document.querySelectorAll("#goods .bar").length`, "^200$")
		b.fitsDesktopAndPhone("200-goods")
		b.enter("#filter", " seat-199")
		b.shows("#goods", "^Seat-199 3 left 1 sold · 0 held · of 4$")
	})

	t.Run("says when it is not live, and recovers by itself", func(t *testing.T) {
		s.apply(t, "outage", "goods: [{id: hat, stock: 7}], public: true", alwaysOpen)
		b := openBoard(t, browser, s.url("outage"))
		b.shows("#stock", "^7$")
		s.operator.Kill()
		b.shows("#trouble", "^Not live")
		must(t, s.operator.Restart())
		b.shows("#trouble", "^$")
	})
}
