package testbed

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
)

// Topology is a way to run Redis.
type Topology string

// Standalone is one primary, with or without replicas, that nothing fails over.
const (
	Standalone Topology = "standalone"
	Sentinel   Topology = "sentinel"
	Cluster    Topology = "cluster"
)

// Topologies lists every Topology.
var Topologies = []Topology{Standalone, Sentinel, Cluster}

// GroupOptions describe a Group.
type GroupOptions struct {
	Topology Topology
	// Replicas is for each primary.
	Replicas int
	// Password is the default user's, on servers and Sentinels alike.
	Password string
	// TLS has every server present this certificate, to clients and to its peers.
	TLS *Certificate
	// Fronted puts a Front before every server. It cannot be combined with TLS.
	Fronted bool
	// Args are further flags for each server, as for StartRedis.
	Args []string
}

// Group is a Redis installation. Its failure detectors are set to act in about a second.
type Group struct {
	Nodes     []*Node
	Sentinels []*Node
	options   GroupOptions
}

// Node is a server of a Group. Do reaches it directly, whatever befalls its Front.
type Node struct {
	*RedisServer
	Front *Front
	// Public is the address at which clients and peers know it.
	Public string
}

func port(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}

// StartGroup starts a Group and waits until it is Healthy.
func StartGroup(o GroupOptions) (*Group, error) {
	g := &Group{options: o}
	if err := g.start(); err != nil {
		g.Stop()
		return nil, fmt.Errorf("starting Redis as %s: %w", o.Topology, err)
	}
	return g, nil
}

func (g *Group) start() error {
	primaries := 1
	if g.options.Topology == Cluster {
		primaries = shards
	}
	for range primaries * (1 + g.options.Replicas) {
		if err := g.addNode(); err != nil {
			return err
		}
	}
	var err error
	if g.options.Topology == Cluster {
		err = g.formCluster()
	} else {
		for _, replica := range g.Nodes[1:] {
			err = errors.Join(err, replica.Run("REPLICAOF", "127.0.0.1", port(g.Nodes[0].Public)), replica.Run("CONFIG", "REWRITE"))
		}
	}
	if err == nil && g.options.Topology == Sentinel {
		err = g.startSentinels()
	}
	if err != nil {
		return err
	}
	return Poll(Patience, g.Healthy)
}

// launch starts a server or a Sentinel with the group's password and certificate.
func (g *Group) launch(start func(args ...string) (*RedisServer, error), args ...string) (_ *Node, err error) {
	n := &Node{}
	if g.options.Password != "" {
		args = append(args, "--requirepass", g.options.Password)
	}
	if c := g.options.TLS; c != nil {
		if n.Public, err = FreeAddr(); err != nil {
			return nil, err
		}
		args = append(args, "--tls-port", port(n.Public), "--tls-cert-file", c.CertFile, "--tls-key-file", c.KeyFile,
			"--tls-ca-cert-file", c.CAFile, "--tls-auth-clients", "no", "--tls-replication", "yes", "--tls-cluster", "yes")
	}
	if n.RedisServer, err = start(args...); err != nil {
		return nil, err
	}
	if n.Public == "" {
		n.Public = n.Addr()
	}
	return n, nil
}

func (g *Group) addNode() error {
	args := slices.Clone(g.options.Args)
	if g.options.Password != "" {
		args = append(args, "--masterauth", g.options.Password)
	}
	if g.options.Topology == Cluster {
		more, err := clusterArgs()
		if err != nil {
			return err
		}
		args = append(args, more...)
	}
	n, err := g.launch(StartRedis, args...)
	if err != nil {
		return err
	}
	g.Nodes = append(g.Nodes, n)
	if !g.options.Fronted {
		return nil
	}
	if n.Front, err = startFront(n.Addr()); err != nil {
		return err
	}
	n.Public = n.Front.Clients.Addr()
	return errors.Join(
		n.Run("CONFIG", "SET", "replica-announce-port", port(n.Public), "cluster-announce-port", port(n.Public)),
		n.Run("CONFIG", "REWRITE"))
}

// URL is the group's --redis-url. Credentials are what goes before the @, as written, or empty.
func (g *Group) URL(credentials string) string {
	scheme, seeds, path := "redis", g.Nodes[:1], ""
	if g.options.TLS != nil {
		scheme = "rediss"
	}
	switch g.options.Topology {
	case Sentinel:
		scheme, seeds, path = scheme+"+sentinel", g.Sentinels, "/"+MasterName
	case Cluster:
		scheme, seeds = scheme+"+cluster", g.Nodes[:shards]
	case Standalone:
	}
	if credentials != "" {
		credentials += "@"
	}
	hosts := make([]string, len(seeds))
	for i, seed := range seeds {
		hosts[i] = seed.Public
	}
	return scheme + "://" + credentials + strings.Join(hosts, ",") + path
}

// Primary returns the server that takes writes to keys with this hash tag. It asks none of those in except.
func (g *Group) Primary(tag string, except ...*Node) (*Node, error) {
	for _, n := range g.Nodes {
		if !slices.Contains(except, n) && n.Run("DEL", "{"+tag+"}:nothing") == nil {
			return n, nil
		}
	}
	return nil, errors.New("no server takes writes")
}

// Replicas returns the servers that are attached to a primary and in step with it.
func (g *Group) Replicas(primary *Node) ([]*Node, error) {
	info, err := primary.Do("INFO", "replication")
	return slices.DeleteFunc(slices.Clone(g.Nodes), func(n *Node) bool {
		return !strings.Contains(info, ",port="+port(n.Public)+",state=online")
	}), err
}

// Healthy returns nil if every primary has all of its replicas, and everything that can start a failover knows so.
func (g *Group) Healthy() error {
	var primaries []*Node
	for _, n := range g.Nodes {
		role, err := n.Do("ROLE")
		if err != nil {
			return err
		}
		if !strings.HasPrefix(role, "master") {
			if !strings.Contains(role, "\nconnected\n") {
				return fmt.Errorf("the replica %s is not connected", n.Public)
			}
			continue
		}
		primaries = append(primaries, n)
		if replicas, err := g.Replicas(n); err != nil || len(replicas) != g.options.Replicas {
			return errors.Join(fmt.Errorf("%s has %d of %d replicas", n.Public, len(replicas), g.options.Replicas), err)
		}
	}
	switch {
	case len(primaries)*(1+g.options.Replicas) != len(g.Nodes):
		return fmt.Errorf("there are %d primaries", len(primaries))
	case g.options.Topology == Sentinel:
		return g.sentinelsAgree(primaries[0])
	case g.options.Topology == Cluster:
		return g.clusterAgrees()
	}
	return nil
}

// Run is Do for a command whose reply does not matter.
func (n *Node) Run(args ...string) error {
	if _, err := n.Do(args...); err != nil {
		return fmt.Errorf("%s on %s: %w", strings.Join(args[:min(2, len(args))], " "), n.Public, err)
	}
	return nil
}

// Stop ends every server and removes its files.
func (g *Group) Stop() {
	for _, n := range slices.Concat(g.Sentinels, g.Nodes) {
		if n.Front != nil {
			n.Front.stop()
		}
		n.Stop()
	}
}
