package auth

import "sync"

// cacheBytes holds about 40,000 tokens, however long they are.
const cacheBytes = 6 << 20

// grant is what a verified token allows until it expires.
type grant struct {
	Caller
	// expires is in Unix seconds.
	expires int64
	// next is the grant of another buyerTokens entry that accepts the token.
	next *grant
}

// callerFor prefers a caller that reaches the namespace.
func (g *grant) callerFor(namespace string) *Caller {
	for other := g; other != nil; other = other.next {
		if other.Reaches(namespace) {
			return &other.Caller
		}
	}
	return &g.Caller
}

// size estimates the heap that a cached grant holds, with its share of a half-empty map.
func (g *grant) size() int {
	const slot, perGrant, perGroup = 44, 76, 32
	size := slot
	for ; g != nil; g = g.next {
		size += perGrant + len(g.Buyer)
		for _, group := range g.Groups {
			size += perGroup + len(group)
		}
	}
	return size
}

// tokenCache spares a signature check for tokens seen before. Only valid tokens enter it, so bad ones push none out.
type tokenCache struct {
	mu     sync.RWMutex
	grants map[fingerprint]*grant
	size   int
}

func newTokenCache() *tokenCache { return &tokenCache{grants: map[fingerprint]*grant{}} }

func (c *tokenCache) get(token fingerprint) (*grant, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	g, ok := c.grants[token]
	return g, ok
}

func (c *tokenCache) put(token fingerprint, g *grant) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.grants[token]; ok {
		return
	}
	c.size += g.size()
	// Map order is random. Unlike least-recently-used, that keeps some hits when a crowd larger than the cache
	// takes turns, and a hit need not write.
	for victim, old := range c.grants {
		if c.size <= cacheBytes {
			break
		}
		delete(c.grants, victim)
		c.size -= old.size()
	}
	c.grants[token] = g
}
