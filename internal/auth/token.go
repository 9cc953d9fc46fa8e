package auth

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"flashsale.dev/operator/internal/sale"
)

// These are shown to callers, so none holds any part of a credential or of the auth file.
var (
	errNoCredential = errors.New("no credential; send Authorization: Bearer <API key or buyer token>")
	errUnknown      = errors.New("the credential is neither a known API key nor a well-formed token")
	errIssuer       = errors.New("the token's issuer (iss) is not in the auth file's buyerTokens")
	errAlgorithm    = errors.New("the token is unsigned, or its algorithm (alg) is not accepted from this issuer")
	errCritical     = errors.New("the token depends on an extension (crit) that is not supported")
	errNoKeys       = errors.New("the issuer's signing keys could not be fetched yet; try again shortly")
	errUnknownKey   = errors.New("the issuer publishes no signing key for the token's kid and alg")
	errSignature    = errors.New("the token's signature is wrong")
	errAudience     = errors.New("the token's audience (aud) is missing or is not the one in the auth file")
	errNoExpiry     = errors.New("the token needs an expiry (exp), as a number of seconds")
	errExpired      = errors.New("the token has expired; get a new one")
	errEarly        = errors.New("the token is not valid yet (nbf)")
	errSubject      = errors.New("the token needs a subject (sub), as text or an integer")
	errLongBuyer    = fmt.Errorf("the token's subject (sub), with the buyerPrefix, is longer than %d bytes", sale.MaxIDBytes)
	errGroups       = errors.New("the token's groups claim is neither text nor a list of text")
)

// clockSkew lets in a token that an issuer with a fast clock has only just made. It does not extend exp.
const clockSkew = time.Minute

var (
	tokenParser    = jwt.NewParser(jwt.WithJSONNumber(), jwt.WithStrictDecoding())
	hmacAlgorithms = []string{"HS256", "HS384", "HS512"}
	jwksAlgorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}
)

// verifier checks tokens against one buyerTokens entry. Its keys are nil if the entry has an HMAC secret.
type verifier struct {
	tokenIssuer
	keys  *keySet
	entry *Entry
}

// verify tries a token on every entry of its issuer, so that the grant holds whichever namespace is asked for next.
func verify(raw string, byIssuer map[string][]verifier) (*grant, error) {
	claims := jwt.MapClaims{}
	token, _, err := tokenParser.ParseUnverified(raw, claims)
	if errors.Is(err, jwt.ErrTokenUnverifiable) {
		return nil, errAlgorithm
	} else if err != nil {
		return nil, errUnknown
	}
	if _, ok := token.Header["crit"]; ok {
		return nil, errCritical
	}
	// Times come first, so that old tokens signed with a retired key start no fetch of the issuer's keys.
	expires, err := lifetime(claims)
	if err != nil {
		return nil, err
	}
	issuer, _ := claims["iss"].(string)
	var granted *grant
	end, cause := &granted, errIssuer
	for _, v := range byIssuer[issuer] {
		caller, err := v.admit(token, claims)
		if err == nil {
			*end = &grant{Caller: caller, expires: expires}
			end = &(*end).next
		} else if errors.Is(cause, errIssuer) || !errors.Is(err, errAudience) {
			cause = err
		}
	}
	if granted == nil {
		return nil, cause
	}
	return granted, nil
}

func lifetime(claims jwt.MapClaims) (expires int64, err error) {
	now := time.Now()
	exp, err := claims.GetExpirationTime()
	if err != nil || exp == nil {
		return 0, errNoExpiry
	}
	if now.Unix() >= exp.Unix() {
		return 0, errExpired
	}
	if nbf, err := claims.GetNotBefore(); err != nil || nbf != nil && nbf.After(now.Add(clockSkew)) {
		return 0, errEarly
	}
	return exp.Unix(), nil
}

func (v *verifier) admit(token *jwt.Token, claims jwt.MapClaims) (Caller, error) {
	if audiences, err := claims.GetAudience(); err != nil || !slices.Contains(audiences, v.Audience) {
		return Caller{}, errAudience
	}
	if err := v.checkSignature(token); err != nil {
		return Caller{}, err
	}
	subject, ok := asText(claims["sub"])
	if !ok || strings.TrimSpace(subject) == "" {
		return Caller{}, errSubject
	}
	if len(v.BuyerPrefix)+len(subject) > sale.MaxIDBytes {
		return Caller{}, errLongBuyer
	}
	groups, err := asGroups(lookUp(claims, v.GroupsClaim))
	if err != nil {
		return Caller{}, err
	}
	return Caller{Entry: v.entry, Buyer: v.BuyerPrefix + subject, Groups: groups}, nil
}

func (v *verifier) checkSignature(token *jwt.Token) error {
	switch algorithm := token.Method.Alg(); {
	case v.keys != nil && slices.Contains(jwksAlgorithms, algorithm):
		return v.keys.checkSignature(token)
	case v.keys != nil || !slices.Contains(hmacAlgorithms, algorithm):
		return errAlgorithm
	case !signedWith(token, []byte(v.HMACSecret)):
		return errSignature
	}
	return nil
}

func signedWith(token *jwt.Token, key any) bool {
	signed := token.Raw[:strings.LastIndexByte(token.Raw, '.')]
	return token.Method.Verify(signed, token.Signature, key) == nil
}

// lookUp finds a claim by its whole name, which may be a URL with dots, or else by a path like realm_access.roles.
func lookUp(claims map[string]any, name string) any {
	if value, ok := claims[name]; ok {
		return value
	}
	outer, rest, _ := strings.Cut(name, ".")
	if inner, ok := claims[outer].(map[string]any); ok {
		return lookUp(inner, rest)
	}
	return nil
}

func asGroups(claim any) ([]string, error) {
	if claim == nil {
		return nil, nil
	}
	list, ok := claim.([]any)
	if !ok {
		list = []any{claim}
	}
	groups := make([]string, len(list))
	for i, group := range list {
		if groups[i], ok = asText(group); !ok {
			return nil, errGroups
		}
	}
	return groups, nil
}

// asText takes an integer digit for digit, as request bodies do.
func asText(claim any) (string, bool) {
	if number, ok := claim.(json.Number); ok {
		return number.String(), !strings.ContainsAny(number.String(), ".eE")
	}
	text, ok := claim.(string)
	return text, ok
}
