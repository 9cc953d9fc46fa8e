package client_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"flashsale.dev/operator/internal/client"
	"flashsale.dev/operator/internal/sale"
)

// serve gives the answers that a sound endpoint cannot be made to give on demand. The plugin's tests use a real one.
func serve(t *testing.T, handler http.HandlerFunc) *client.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return client.New(server.URL, sale.Name{Namespace: "shop", Name: "sneakers"}, "key")
}

func TestAPurchaseIsSentOnceEvenIfAKeptConnectionBreaks(t *testing.T) {
	var requests atomic.Int64
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) > 1 {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, `{"id": "1", "remaining": {"a": 9}}`)
	})
	purchase := sale.Purchase{Buyer: "ann", Key: "k"}
	if got, err := api.Buy(t.Context(), purchase); err != nil || !got.Replayed() || got.Remaining["a"] != 9 {
		t.Fatalf("first purchase: %+v, %v", got, err)
	}
	if _, err := api.Buy(t.Context(), purchase); err == nil || requests.Load() != 2 {
		t.Errorf("two purchases made %d requests, and the second gave %v", requests.Load(), err)
	}
}

func TestAProblemDocumentBecomesARefusalWithItsStatus(t *testing.T) {
	err := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "2")
		http.Error(w, `{"title": "x", "status": 429, "code": "rate_limited"}`, http.StatusTooManyRequests)
	}).Pause(t.Context())
	got, _ := errors.AsType[*client.Error](err)
	want := &client.Error{Status: 429, RetryAfter: 2 * time.Second, Refusal: &sale.Refusal{Code: sale.CodeRateLimited}}
	if diff := cmp.Diff(want, got); diff != "" || client.Code(err) != sale.CodeRateLimited {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestARedirectIsNoSuccess(t *testing.T) {
	err := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			http.Redirect(w, r, "/login", http.StatusFound)
			return
		}
		_, _ = io.WriteString(w, "{}")
	}).Pause(t.Context())
	if client.Status(err) != http.StatusFound || client.Code(err) != "" {
		t.Errorf("got %v", err)
	}
}

func TestAListGoesOnPastAnEmptyPage(t *testing.T) {
	pages := map[string]string{"": `{"orders": [{"id": "1"}], "cursor": "a"}`, "a": `{"orders": [], "cursor": "b"}`, "b": `{"orders": [{"id": "2"}]}`}
	api := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, pages[r.FormValue("cursor")]) })
	got, err := client.Collect(api.Orders(t.Context(), client.OrderFilter{}))
	if diff := cmp.Diff([]sale.Order{{ID: "1"}, {ID: "2"}}, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}
