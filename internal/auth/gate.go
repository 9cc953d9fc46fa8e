package auth

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
)

// pollEvery paces the reading of the file. Reading by name, unlike a watch, follows renames and swapped symlinks.
const pollEvery = 250 * time.Millisecond

// Gate identifies callers by the last good auth file. It is safe for concurrent use.
type Gate struct {
	path         string
	log          logr.Logger
	fingerprints *fingerprinter
	policy       atomic.Pointer[policy]
	// tokens is replaced after each change of policy or signing keys, and loaded before either is used,
	// so a token verified under the old ones can only enter the old cache.
	tokens atomic.Pointer[tokenCache]
	stale  atomic.Bool
	// keySets, by address, outlive a reload, so that one made while an issuer is down locks no buyer out.
	keySets map[string]*keySet
}

// policy is an auth file arranged for lookups.
type policy struct {
	keys     map[fingerprint]*Caller
	byIssuer map[string][]verifier
	origins  map[string]bool
}

// Open loads the auth file, and reloads it whenever it changes until ctx ends.
func Open(ctx context.Context, path string, log logr.Logger) (*Gate, error) {
	fingerprints, err := newFingerprinter()
	if err != nil {
		return nil, err
	}
	g := &Gate{path: path, log: log, fingerprints: fingerprints}
	first := g.read()
	if err := g.load(ctx, first); err != nil {
		return nil, err
	}
	go g.watch(ctx, first)
	return g, nil
}

// Identify returns the holder of a credential, which is what follows "Bearer " and is not retained.
// The caller may not reach the namespace, which only chooses among several entries that accept one token.
// An error's text names the cause and is safe to show.
func (g *Gate) Identify(credential []byte, namespace string) (*Caller, error) {
	credential = bytes.TrimSpace(credential)
	if len(credential) == 0 {
		return nil, errNoCredential
	}
	tokens := g.tokens.Load()
	policy := g.policy.Load()
	id := g.fingerprints.of(credential)
	if caller, ok := policy.keys[id]; ok {
		return caller, nil
	}
	granted, seen := tokens.get(id)
	if !seen {
		var err error
		if granted, err = verify(string(credential), policy.byIssuer); err != nil {
			return nil, err
		}
		tokens.put(id, granted)
	}
	if time.Now().Unix() >= granted.expires {
		return nil, errExpired
	}
	return granted.callerFor(namespace), nil
}

// AllowsOrigin reports whether pages from the origin, as its Origin header spells it, may call the API.
func (g *Gate) AllowsOrigin(origin []byte) bool {
	origins := g.policy.Load().origins
	return len(origin) > 0 && (origins[string(origin)] || origins[wildcard])
}

// Stale reports whether the file on disk is broken or missing, so that an earlier one is in force.
func (g *Gate) Stale() bool { return g.stale.Load() }

// reading is the outcome of one read of the file.
type reading struct {
	data []byte
	err  error
}

func (r reading) equal(other reading) bool {
	return bytes.Equal(r.data, other.data) && (r.err == nil) == (other.err == nil)
}

func (g *Gate) read() reading {
	data, err := os.ReadFile(g.path)
	return reading{data, err}
}

func (g *Gate) watch(ctx context.Context, handled reading) {
	previous := handled
	for tick := time.Tick(pollEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		current := g.read()
		// Half of a file that is being written in place can be valid, so a change must be seen twice.
		if current.equal(previous) && !current.equal(handled) {
			handled = current
			err := g.load(ctx, current)
			if err != nil {
				g.log.Error(err, "The auth file is broken; the last good one stays in force")
			}
			g.stale.Store(err != nil)
		}
		previous = current
	}
}

func (g *Gate) load(ctx context.Context, r reading) error {
	if r.err != nil {
		return fmt.Errorf("auth file: %w", r.err)
	}
	f, err := parse(r.data)
	if err != nil {
		return fmt.Errorf("auth file %s: %w", g.path, err)
	}
	p := &policy{keys: map[fingerprint]*Caller{}, byIssuer: map[string][]verifier{}, origins: map[string]bool{}}
	for _, key := range f.APIKeys {
		role := Server
		if key.Admin {
			role = Admin
		}
		p.keys[g.fingerprints.of([]byte(key.Key))] = &Caller{Entry: &Entry{Role: role, Name: key.Name, namespaces: key.Namespaces}}
	}
	g.followIssuers(ctx, f.BuyerTokens)
	for _, issuer := range f.BuyerTokens {
		entry := &Entry{Role: Buyer, Name: issuer.Issuer, namespaces: issuer.Namespaces}
		p.byIssuer[issuer.Issuer] = append(p.byIssuer[issuer.Issuer], verifier{issuer, g.keySets[issuer.JWKSURL], entry})
	}
	for _, origin := range f.CORSOrigins {
		p.origins[origin] = true
	}
	g.policy.Store(p)
	g.forgetTokens()
	g.log.Info("Loaded the auth file", "path", g.path, "apiKeys", len(f.APIKeys), "buyerTokens", len(f.BuyerTokens))
	return nil
}

func (g *Gate) followIssuers(ctx context.Context, issuers []tokenIssuer) {
	next := map[string]*keySet{}
	for _, issuer := range issuers {
		address := issuer.JWKSURL
		if kept, ok := g.keySets[address]; ok {
			next[address] = kept
		} else if address != "" && next[address] == nil {
			next[address] = followKeys(ctx, address, g.log.WithValues("issuer", issuer.Issuer), g.forgetTokens)
		}
	}
	for address, keys := range g.keySets {
		if next[address] == nil {
			keys.stop()
		}
	}
	g.keySets = next
}

func (g *Gate) forgetTokens() { g.tokens.Store(newTokenCache()) }
