package auth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/go-json-experiment/json"
	"github.com/golang-jwt/jwt/v5"

	"flashsale.dev/operator/internal/testbed"
)

// login is an identity provider. While it publishes nothing it answers 503.
type login struct {
	published atomic.Pointer[string]
	hung      atomic.Bool
	fetches   atomic.Int64
}

func (l *login) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l.fetches.Add(1)
	if l.hung.Load() {
		<-r.Context().Done()
	} else if set := l.published.Load(); set != nil {
		_, _ = io.WriteString(w, *set)
	} else {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

// RoundTrip serves without a socket, which would stop a synctest bubble's clock.
func (l *login) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	l.ServeHTTP(w, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return w.Result(), nil
}

func (l *login) publish(keys ...string) {
	l.published.Store(new(`{"keys": [` + strings.Join(keys, ",") + `]}`))
}

func withJWKS(server string) string {
	return "buyerTokens:\n- {issuer: login, audience: flashsale, namespaces: [shop], jwksURL: '" + server + "/jwks?key=s3cret'}\n"
}

func withLogin(t *testing.T, test func(t *testing.T, l *login, file string)) {
	l := &login{}
	jwksClient.Transport = l
	defer func() { jwksClient.Transport = nil }()
	synctest.Test(t, func(t *testing.T) { test(t, l, withJWKS("https://login.invalid")) })
}

func jwk(t testing.TB, key any, about jwkset.JWKMetadataOptions) string {
	t.Helper()
	_, symmetric := key.([]byte)
	k, err := jwkset.NewJWKFromKey(key, jwkset.JWKOptions{Metadata: about, Marshal: jwkset.JWKMarshalOptions{Private: symmetric}})
	must(t, err)
	text, err := json.Marshal(k.Marshal())
	must(t, err)
	return string(text)
}

func tokenBy(t testing.TB, method jwt.SigningMethod, id string, key any) string {
	t.Helper()
	token := draft(method, nil)
	if id != "" {
		token.Header["kid"] = id
	}
	return sign(t, token, key)
}

func ecKey(t testing.TB) crypto.Signer {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	return key
}

// newSigner returns a fresh public key as a JWK, and a token signed with it.
func newSigner(t testing.TB, id string) (published, token string) {
	key := ecKey(t)
	return jwk(t, key.Public(), jwkset.JWKMetadataOptions{KID: id}), tokenBy(t, jwt.SigningMethodES256, id, key)
}

func TestPublishedKeysVerifyOnlyTheirOwnAlgorithms(t *testing.T) {
	type about = jwkset.JWKMetadataOptions
	ec, sealing, ed := ecKey(t), ecKey(t), ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	public, err := x509.MarshalPKIXPublicKey(rsaKey().Public())
	must(t, err)
	l := &login{}
	l.publish(`{"kty": "future", "kid": "f"}`,
		jwk(t, rsaKey().Public(), about{KID: "rsa", ALG: jwkset.AlgRS256}), jwk(t, ec.Public(), about{KID: "ec"}),
		jwk(t, ed.Public(), about{KID: "ed"}), jwk(t, sealing.Public(), about{KID: "enc", USE: jwkset.UseEnc}),
		jwk(t, []byte(hmacSecret), about{KID: "oct"}))
	server := httptest.NewServer(l)
	defer server.Close()
	g := open(t, withJWKS(server.URL))
	testbed.Eventually(t, func() error {
		if !strings.Contains(g.logged(), "signing keys") {
			return errors.New("the keys were not fetched")
		}
		return nil
	})
	g.expect(tokenBy(t, jwt.SigningMethodRS256, "rsa", rsaKey()), nil)
	g.expect(tokenBy(t, jwt.SigningMethodES256, "ec", ec), nil)
	g.expect(tokenBy(t, jwt.SigningMethodES256, "", ec), nil)
	g.expect(tokenBy(t, jwt.SigningMethodEdDSA, "ed", ed), nil)
	g.expect(tokenBy(t, jwt.SigningMethodPS256, "rsa", rsaKey()), errUnknownKey)
	g.expect(tokenBy(t, jwt.SigningMethodES256, "enc", sealing), errUnknownKey)
	g.expect(tokenBy(t, jwt.SigningMethodES256, "ec", sealing), errSignature)
	g.expect(tokenBy(t, jwt.SigningMethodRS256, "ec", rsaKey()), errSignature)
	g.expect(tokenBy(t, jwt.SigningMethodHS256, "rsa", public), errAlgorithm)
	g.expect(tokenBy(t, jwt.SigningMethodHS256, "oct", []byte(hmacSecret)), errAlgorithm)
	g.expect(tokenBy(t, jwt.SigningMethodHS256, "", []byte{}), errAlgorithm)
	g.expect(tokenBy(t, jwt.SigningMethodNone, "ec", jwt.UnsafeAllowNoneSignatureType), errAlgorithm)
}

func TestANewKeyWorksAtOnceAndAWithdrawnOneStopsWithinAMinute(t *testing.T) {
	withLogin(t, func(t *testing.T, l *login, file string) {
		oldKey, oldToken := newSigner(t, "old")
		newKey, newToken := newSigner(t, "new")
		l.publish(oldKey)
		g := open(t, file)
		g.expect(oldToken, nil)
		synctest.Wait()
		l.publish(oldKey, newKey)
		g.expect(newToken, nil)
		g.expect(oldToken, nil)
		l.publish(newKey)
		time.Sleep(time.Minute + time.Millisecond)
		g.expect(oldToken, errUnknownKey)
		g.expect(newToken, nil)
	})
}

func TestAFloodOfUnknownKeyIDsStartsFewFetches(t *testing.T) {
	withLogin(t, func(t *testing.T, l *login, file string) {
		l.publish()
		g := open(t, file)
		for i := range 200 {
			_, token := newSigner(t, strconv.Itoa(i))
			g.expect(token, errUnknownKey)
			time.Sleep(100 * time.Millisecond)
		}
		if n := l.fetches.Load(); n > fetchBurst+4 {
			t.Errorf("%d fetches in 20 s", n)
		}
	})
}

func TestAHungIssuerStopsNothingAndDelaysBuyersOnlyBriefly(t *testing.T) {
	withLogin(t, func(t *testing.T, l *login, file string) {
		key, token := newSigner(t, "k")
		l.hung.Store(true)
		start := time.Now()
		g := open(t, withKey(firstKey)+file)
		g.expect(firstKey, nil)
		for range 10 {
			g.expect(token, errNoKeys)
		}
		if waited := time.Since(start); waited > time.Second {
			t.Errorf("waited %s in all", waited)
		}
		l.publish(key)
		l.hung.Store(false)
		time.Sleep(fetchTimeout)
		g.expect(token, nil)
		if !strings.Contains(g.logged(), "Cannot fetch jwksURL") {
			t.Error("the failure was not logged")
		}
	})
}

func TestKeysOutliveAnOutageOfTheIssuerAndAReloadDuringIt(t *testing.T) {
	for _, answer := range []*string{nil, new("<html>"), new(`{"error": "busy"}`)} {
		withLogin(t, func(t *testing.T, l *login, file string) {
			key, token := newSigner(t, "k")
			l.publish(key)
			g := open(t, file)
			g.expect(token, nil)
			l.published.Store(answer)
			time.Sleep(2 * refreshEvery)
			g.rewrite(withKey(firstKey) + file)
			g.expect(firstKey, nil)
			g.expect(token, nil)
		})
	}
}

func TestARemovedIssuerIsNoLongerTrustedOrCalled(t *testing.T) {
	withLogin(t, func(t *testing.T, l *login, file string) {
		key, token := newSigner(t, "k")
		l.publish(key)
		g := open(t, file)
		g.expect(token, nil)
		g.rewrite(withKey(firstKey))
		time.Sleep(2 * refreshEvery)
		g.expect(token, errIssuer)
		if n := l.fetches.Load(); n != 1 {
			t.Errorf("%d fetches, want 1", n)
		}
	})
}

func BenchmarkVerifyATokenSeenForTheFirstTime(b *testing.B) {
	for method, key := range map[jwt.SigningMethod]crypto.Signer{jwt.SigningMethodRS256: rsaKey(), jwt.SigningMethodES256: ecKey(b)} {
		keys := &keySet{}
		keys.keys.Store(&[]signingKey{{id: "k", public: key.Public()}})
		issuers := map[string][]verifier{"login": {{tokenIssuer{Audience: "flashsale"}, keys, &Entry{}}}}
		token := tokenBy(b, method, "k", key)
		b.Run(method.Alg(), func(b *testing.B) {
			for b.Loop() {
				_, err := verify(token, issuers)
				must(b, err)
			}
		})
	}
}
