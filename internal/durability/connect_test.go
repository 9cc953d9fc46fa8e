package durability

import (
	"net/url"
	"strings"
	"testing"

	"flashsale.dev/operator/internal/sale"
	"flashsale.dev/operator/internal/testbed"
)

func writeCertificate(t *testing.T) *testbed.Certificate {
	t.Helper()
	certificate, err := testbed.WriteCertificate(t.TempDir())
	must(t, err)
	return certificate
}

func TestASaleSellsOverTLSWithAPrivateCA(t *testing.T) {
	for _, topology := range testbed.Topologies {
		t.Run(string(topology), func(t *testing.T) {
			options := leastFor(topology)
			options.TLS = writeCertificate(t)
			s := openShop(t, startOperator(t, startRedis(t, options).URL(""), "--redis-ca-file="+options.TLS.CAFile))
			s.sell(1, 3)
			s.await("{.status.sold}", "3")
		})
	}
}

func TestAServerOfAnotherCAIsNotTrusted(t *testing.T) {
	for _, topology := range testbed.Topologies {
		t.Run(string(topology), func(t *testing.T) {
			options := leastFor(topology)
			options.TLS = writeCertificate(t)
			s := newShop(t, startOperator(t, startRedis(t, options).URL(""), "--redis-ca-file="+writeCertificate(t).CAFile), alwaysOpen)
			s.awaitReason("RedisUnavailable", "unknown authority")
			s.wantRefusal(1, sale.CodeUnavailable)
		})
	}
}

const awkward = `p@ss:w/o?r#d, "é密码" +&=\$'`

func TestAwkwardPasswordsWork(t *testing.T) {
	for _, topology := range testbed.Topologies {
		t.Run(string(topology), func(t *testing.T) {
			options := leastFor(topology)
			options.Password = awkward + "%41"
			redis := startRedis(t, options)
			s := openShop(t, startOperator(t, redis.URL(url.UserPassword("", options.Password).String())))
			for buyer, way := range []struct {
				env         []string
				credentials string
			}{
				{credentials: ":" + awkward + "%2541"},
				{env: []string{"REDIS_PASSWORD=" + options.Password}},
				{env: []string{"REDIS_PASSWORD=" + options.Password + "\r\n"}, credentials: "default:stale"},
			} {
				s.through(startOperatorWithEnv(t, way.env, redis.URL(way.credentials), "--role=endpoint")).sell(buyer, buyer)
			}
			s.await("{.status.sold}", "3")
		})
	}
}

func TestAWrongPasswordIsReportedAndNeverShown(t *testing.T) {
	for _, topology := range testbed.Topologies {
		t.Run(string(topology), func(t *testing.T) {
			options := leastFor(topology)
			options.Password = "right"
			operator := startOperator(t, startRedis(t, options).URL(":hunter2"))
			s := newShop(t, operator, alwaysOpen)
			s.awaitReason("RedisUnavailable", "WRONGPASS")
			s.wantRefusal(1, sale.CodeUnavailable)
			if shown := s.get("{.status}") + operator.Log(); strings.Contains(shown, "hunter2") {
				t.Errorf("the password is in the status or the log:\n%s", shown)
			}
		})
	}
}

func TestSentinelsMayHaveCredentialsOfTheirOwn(t *testing.T) {
	options := leastFor(testbed.Sentinel)
	options.Password = "for servers"
	redis := startRedis(t, options)
	for _, n := range redis.Nodes {
		must(t, n.Run("ACL", "SETUSER", "shop", "on", ">secret", "~*", "+@all"))
	}
	for _, n := range redis.Sentinels {
		must(t, n.Run("ACL", "SETUSER", "watcher", "on", ">"+awkward, "allchannels", "+@all"))
	}
	own := url.Values{"sentinel_username": {"watcher"}, "sentinel_password": {awkward}}
	s := openShop(t, startOperator(t, redis.URL("shop:secret")+"/2?"+own.Encode()))
	s.sell(1, 1)
	if keys, err := redis.Nodes[0].Info("db2"); err != nil {
		t.Errorf("database 2 has %q: %v", keys, err)
	}

	for _, n := range redis.Sentinels {
		must(t, n.Run("ACL", "SETUSER", "default", "nopass"))
	}
	s.through(startOperator(t, redis.URL("shop:secret")+"/2?sentinel_username=&sentinel_password=", "--role=endpoint")).sell(2, 2)
}
