// Package auth decides who is calling, from the API keys and token issuers in the administrator's auth file.
package auth

import "slices"

// Role is what a caller may do. Each role may do all that the roles before it may.
type Role uint8

const (
	// Buyer holds a token, and acts only as Caller.Buyer.
	Buyer Role = iota
	// Server holds an API key, and states the buyer.
	Server
	// Admin holds an API key that also opens the admin routes.
	Admin
)

// Caller is the holder of a valid credential. Callers are shared between requests, so nothing changes one.
type Caller struct {
	*Entry
	// Buyer and Groups come from a token, and are empty for an API key.
	Buyer  string
	Groups []string
}

// Entry is what the auth file says of an API key, or of all the tokens that one of its buyerTokens accepts.
type Entry struct {
	Role Role
	// Name is the API key's name or the token's issuer. It is safe to log.
	Name string

	namespaces namespaces
}

// Reaches reports whether the credential is good for sales in the namespace.
func (e *Entry) Reaches(namespace string) bool { return e.namespaces.has(namespace) }

// wildcard stands for every namespace, or every origin.
const wildcard = "*"

type namespaces []string

func (n namespaces) has(namespace string) bool {
	return slices.Contains(n, namespace) || slices.Contains(n, wildcard)
}

func (n namespaces) overlaps(other namespaces) bool {
	return slices.ContainsFunc(n, other.has) || slices.ContainsFunc(other, n.has)
}
