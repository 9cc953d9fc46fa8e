package ledger_test

import (
	"strings"

	"flashsale.dev/operator/internal/testbed"
)

// key names one of the ledger's keys, for tests that damage or dump them.
func (s *shop) key(suffix string) string {
	return s.options.Prefix + ":{" + sneakers.String() + "}:" + suffix
}

func (s *shop) keys(server *testbed.RedisServer) []string {
	s.t.Helper()
	return strings.Fields(command(s.t, server, "KEYS", s.key("*")))
}

func command(t tester, server *testbed.RedisServer, args ...string) string {
	t.Helper()
	reply, err := server.Do(args...)
	succeed(t, err)
	return reply
}

// snapshot is the DUMP of each of a ledger's keys.
type snapshot map[string][]byte

func (s *shop) snapshot() snapshot {
	s.t.Helper()
	dumps := snapshot{}
	for _, key := range s.keys(sharedRedis) {
		dumps[key] = []byte(command(s.t, sharedRedis, "DUMP", key))
	}
	return dumps
}

func (dumps snapshot) load(t tester) {
	t.Helper()
	for key, dump := range dumps {
		command(t, sharedRedis, "RESTORE", key, "0", string(dump), "REPLACE")
	}
}

// lose deletes all the ledger's keys at once.
func (s *shop) lose() {
	s.t.Helper()
	command(s.t, sharedRedis, append([]string{"DEL"}, s.keys(sharedRedis)...)...)
}
