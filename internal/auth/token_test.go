package auth

import (
	"crypto/rand"
	"crypto/rsa"
	"maps"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/go-cmp/cmp"
)

const hmacSecret = "s3cret-hmac-0123456789-0123456789"

type claims = jwt.MapClaims

var rsaKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

func withHMAC(fields string) string {
	return "buyerTokens:\n- {issuer: login, audience: flashsale, namespaces: [shop], hmacSecret: " + hmacSecret + ", " + fields + "}\n"
}

// draft is a valid token but for the changes, in which nil removes a claim.
func draft(method jwt.SigningMethod, changes claims) *jwt.Token {
	all := claims{"iss": "login", "aud": "flashsale", "sub": "u1", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	return jwt.NewWithClaims(method, all)
}

func sign(t testing.TB, token *jwt.Token, key any) string {
	t.Helper()
	signed, err := token.SignedString(key)
	must(t, err)
	return signed
}

func hmacToken(t testing.TB, changes claims) string {
	t.Helper()
	return sign(t, draft(jwt.SigningMethodHS256, changes), []byte(hmacSecret))
}

func TestATokenNamesItsBuyerAndGroups(t *testing.T) {
	for name, c := range map[string]struct {
		fields string
		claims claims
		buyer  string
		groups []string
	}{
		"plain":             {buyer: "u1"},
		"prefixed":          {fields: `buyerPrefix: "web:"`, claims: claims{"sub": "张三"}, buyer: "web:张三"},
		"an integer":        {claims: claims{"sub": uint64(9007199254740993)}, buyer: "9007199254740993"},
		"the longest":       {claims: claims{"sub": strings.Repeat("u", 255)}, buyer: strings.Repeat("u", 255)},
		"several audiences": {claims: claims{"aud": []string{"web", "flashsale"}}, buyer: "u1"},
		"a fast clock":      {claims: claims{"nbf": time.Now().Add(20 * time.Second).Unix()}, buyer: "u1"},
		"groups":            {claims: claims{"groups": []string{"vip", "staff"}}, buyer: "u1", groups: []string{"vip", "staff"}},
		"one group":         {claims: claims{"groups": "gold members"}, buyer: "u1", groups: []string{"gold members"}},
		"a claim with dots": {"groupsClaim: a.example/g", claims{"a.example/g": "vip", "groups": "staff"}, "u1", []string{"vip"}},
		"a nested claim":    {"groupsClaim: realm.roles", claims{"realm": claims{"roles": []string{"vip"}}}, "u1", []string{"vip"}},
		"a claim of power":  {claims: claims{"admin": true, "namespaces": "*", "buyer": "u2"}, buyer: "u1"},
	} {
		t.Run(name, func(t *testing.T) {
			got := open(t, withHMAC(c.fields)).expect(hmacToken(t, c.claims), nil)
			want := &Caller{Entry: &Entry{Role: Buyer, Name: "login", namespaces: namespaces{"shop"}}, Buyer: c.buyer, Groups: c.groups}
			if diff := cmp.Diff(want, got, cmp.AllowUnexported(Entry{})); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestABadTokenIsRefusedWithItsCause(t *testing.T) {
	good, other := strings.Split(hmacToken(t, nil), "."), strings.Split(hmacToken(t, claims{"sub": "u2"}), ".")
	withHeader := func(name string, value any) string {
		token := draft(jwt.SigningMethodHS256, nil)
		token.Header[name] = value
		return sign(t, token, []byte(hmacSecret))
	}
	for name, c := range map[string]struct {
		token string
		want  error
	}{
		"expired":            {hmacToken(t, claims{"exp": time.Now().Unix()}), errExpired},
		"no exp":             {hmacToken(t, claims{"exp": nil}), errNoExpiry},
		"exp as text":        {hmacToken(t, claims{"exp": "never"}), errNoExpiry},
		"early":              {hmacToken(t, claims{"nbf": time.Now().Add(time.Hour).Unix()}), errEarly},
		"no sub":             {hmacToken(t, claims{"sub": nil}), errSubject},
		"blank sub":          {hmacToken(t, claims{"sub": " "}), errSubject},
		"fractional sub":     {hmacToken(t, claims{"sub": 1.5}), errSubject},
		"long with a prefix": {hmacToken(t, claims{"sub": strings.Repeat("u", 255)}), errLongBuyer},
		"no issuer":          {hmacToken(t, claims{"iss": nil}), errIssuer},
		"wrong issuer":       {hmacToken(t, claims{"iss": "login/"}), errIssuer},
		"no audience":        {hmacToken(t, claims{"aud": nil}), errAudience},
		"wrong audience":     {hmacToken(t, claims{"aud": "web"}), errAudience},
		"odd groups":         {hmacToken(t, claims{"groups": claims{"vip": true}}), errGroups},
		"unsigned":           {sign(t, draft(jwt.SigningMethodNone, nil), jwt.UnsafeAllowNoneSignatureType), errAlgorithm},
		"wrong algorithm":    {sign(t, draft(jwt.SigningMethodRS256, nil), rsaKey()), errAlgorithm},
		"unknown algorithm":  {withHeader("alg", "nOnE"), errAlgorithm},
		"an extension":       {withHeader("crit", []string{"b64"}), errCritical},
		"wrong secret":       {sign(t, draft(jwt.SigningMethodHS256, nil), []byte(firstKey)), errSignature},
		"no signature":       {good[0] + "." + good[1] + ".", errSignature},
		"another's claims":   {good[0] + "." + other[1] + "." + good[2], errSignature},
		"the secret itself":  {hmacSecret, errUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			g := open(t, withHMAC("buyerPrefix: w"))
			g.expect(strings.Join(good, "."), nil)
			g.expect(c.token, c.want)
			g.expect(c.token, c.want)
		})
	}
}

func TestATokenGetsTheEntryThatVerifiesItAndReachesTheNamespace(t *testing.T) {
	entry := "- {issuer: login, audience: flashsale, "
	g := open(t, withHMAC("buyerPrefix: a")+
		entry+"namespaces: [outlet], buyerPrefix: b, hmacSecret: "+hmacSecret+"}\n"+
		entry+"namespaces: [rival], buyerPrefix: c, hmacSecret: "+firstKey+"}")
	token := []byte(hmacToken(t, nil))
	for namespace, buyer := range map[string]string{"shop": "au1", "outlet": "bu1", "rival": "au1"} {
		got, err := g.Identify(token, namespace)
		if err != nil || got.Buyer != buyer || got.Reaches(namespace) != (namespace != "rival") {
			t.Errorf("in %s: %+v, %v", namespace, got, err)
		}
	}
}

func TestATokenSeenBeforeStillExpiresOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := open(t, withHMAC(""))
		token := hmacToken(t, claims{"exp": time.Now().Unix() + 5})
		time.Sleep(5*time.Second - time.Millisecond)
		g.expect(token, nil)
		time.Sleep(time.Millisecond)
		g.expect(token, errExpired)
	})
}

func TestAReloadAppliesToTokensSeenBefore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := open(t, withHMAC(""))
		token := hmacToken(t, nil)
		g.expect(token, nil)
		g.rewrite(strings.Replace(withHMAC(""), hmacSecret, firstKey, 1))
		g.expect(token, errSignature)
	})
}

func TestAFloodOfTokensLeavesMemoryBounded(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for groups, tokens := range map[int]int{0: 150_000, 100: 6_000} {
		g := open(t, withHMAC(""))
		before := heap()
		for i := range tokens {
			token := hmacToken(t, claims{"sub": strconv.Itoa(i), "groups": strings.Fields(strings.Repeat("seventeen-letters ", groups))})
			g.expect(token, nil)
			g.expect(token[1:], errUnknown)
		}
		if grown := heap() - before; grown > 12<<20 {
			t.Errorf("with %d groups the heap grew by %d bytes", groups, grown)
		}
		runtime.KeepAlive(g)
	}
}

func TestAKnownCredentialCostsNoAllocation(t *testing.T) {
	g := open(t, withKey(firstKey)+withHMAC(""))
	for _, credential := range [][]byte{[]byte(firstKey), []byte(hmacToken(t, nil))} {
		if n := testing.AllocsPerRun(1000, func() { _, _ = g.Identify(credential, "shop") }); n != 0 {
			t.Errorf("%v allocations", n)
		}
	}
}

func BenchmarkIdentify(b *testing.B) {
	g := open(b, withKey(firstKey)+withHMAC(""))
	for name, credential := range map[string]string{
		"key": firstKey, "short token": hmacToken(b, nil), "900-byte token": hmacToken(b, claims{"x": strings.Repeat("x", 550)}),
	} {
		b.Run(name, func(b *testing.B) {
			for credential := []byte(credential); b.Loop(); {
				_, _ = g.Identify(credential, "shop")
			}
		})
	}
}
