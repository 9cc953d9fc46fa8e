package main

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"
)

// login stands in for a shop's identity provider. Its keys are named after their algorithms.
type login struct {
	*httptest.Server
	keys map[jwt.SigningMethod]crypto.Signer
}

func startLogin() (*login, error) {
	rsaKey, rsaErr := rsa.GenerateKey(rand.Reader, 2048)
	ecKey, ecErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(rsaErr, ecErr); err != nil {
		return nil, err
	}
	l := &login{keys: map[jwt.SigningMethod]crypto.Signer{jwt.SigningMethodRS256: rsaKey, jwt.SigningMethodES256: ecKey}}
	ctx, set := context.Background(), jwkset.NewMemoryStorage()
	for method, key := range l.keys {
		metadata := jwkset.JWKMetadataOptions{KID: method.Alg(), ALG: jwkset.ALG(method.Alg()), USE: jwkset.UseSig}
		jwk, err := jwkset.NewJWKFromKey(key.Public(), jwkset.JWKOptions{Metadata: metadata})
		if err := errors.Join(err, set.KeyWrite(ctx, jwk)); err != nil {
			return nil, err
		}
	}
	public, err := set.JSONPublic(ctx)
	if err != nil {
		return nil, err
	}
	l.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(public) }))
	return l, nil
}

// authYAML is the part of the auth file that trusts this login.
func (l *login) authYAML() string {
	return fmt.Sprintf("buyerTokens:\n- {issuer: %q, audience: flashsale, namespaces: [%s], jwksURL: %[1]q}", l.URL, namespace)
}

// sign makes a token for each of n buyers.
func (l *login) sign(method jwt.SigningMethod, n int) (tokens []string, err error) {
	tokens = make([]string, n)
	for i := range tokens {
		token := jwt.NewWithClaims(method, jwt.MapClaims{
			"iss": l.URL, "aud": "flashsale", "sub": buyerID(fmt.Sprint(2*firstSerial + i)), "exp": time.Now().Add(24 * time.Hour).Unix(),
		})
		token.Header["kid"] = method.Alg()
		if tokens[i], err = token.SignedString(l.keys[method]); err != nil {
			return nil, err
		}
	}
	return tokens, nil
}

// cachedTokens fills the endpoint's cache of verified tokens.
const cachedTokens = 40_000

func (b *bench) tokens() error {
	rs256, rsErr := b.login.sign(jwt.SigningMethodRS256, 5000)
	es256, esErr := b.login.sign(jwt.SigningMethodES256, cachedTokens)
	if err := errors.Join(rsErr, esErr); err != nil {
		return err
	}
	seen := b.withTokens("token seen before", es256)
	buyOnce := seen.prepare
	seen.prepare = func(t *target) (load, error) {
		reads := each(len(es256), func(i int) string { return httpRequest("GET", salePath(tokenSale), es256[i], "", "") })
		if _, err := t.fill(load{requests: reads, statuses: "200", inspect: true}, len(reads)); err != nil {
			return load{}, err
		}
		return buyOnce(t)
	}
	regulars := b.withTokens("token seen before, buying again", nil)
	regulars.prepare = func(t *target) (load, error) {
		l := buying(tokenPurchases(es256[:20_000])...)
		_, err := t.fill(l, len(l.requests))
		return l, err
	}
	all, err := b.compare(trial{name: "plain purchase", load: b.hotLoad()}, seen, regulars,
		b.withTokens("first-seen RS256 token", rs256), b.withTokens("first-seen ES256 token", es256[:10_000]))
	if err != nil {
		return err
	}
	for i, g := range []goal{atLeast(0.7), atLeast(0.7), {}, {}} {
		b.judgeRatio("Rate", successRate, all[i+1], all[0], g)
	}
	b.judge("Endpoint's peak memory with a full cache of tokens", "%.0f MiB", atMost(64), all[1].values(peakMiB)...)
	return nil
}

// withTokens warms up with the API key, and then buys once with each token.
func (b *bench) withTokens(name string, tokens []string) trial {
	tr := onSale(name, tokenSale, b.purchase(tokenSale, hotGood))
	tr.prepare = func(*target) (load, error) {
		l := buying(tokenPurchases(tokens)...)
		l.limit = len(tokens)
		return l, nil
	}
	return tr
}

func tokenPurchases(tokens []string) []string {
	return each(len(tokens), func(i int) string {
		return httpRequest("POST", salePath(tokenSale)+"/orders", tokens[i], "cart-"+serial, `{"items":`+basket(hotGood)+`}`)
	})
}
