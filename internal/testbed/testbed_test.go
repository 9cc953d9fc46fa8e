package testbed

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func answers(server *RedisServer, want string, args ...string) func() error {
	return func() error {
		if got, err := server.Do(args...); err != nil || got != want {
			return errors.Join(fmt.Errorf("%v = %q, want %q", args, got, want), err)
		}
		return nil
	}
}

func TestRedisKeepsItsAddressAndDataOverARestart(t *testing.T) {
	server := Redis(t, "--requirepass", "p@ss word")
	Eventually(t, answers(server, "2", "RPUSH", "list", "a", "鞋"))
	if err := server.Restart(); err != nil {
		t.Fatal(err)
	}
	Eventually(t, answers(server, "a\n鞋", "LRANGE", "list", "0", "-1"))
}

func TestServerThatCannotStartSaysWhy(t *testing.T) {
	if _, err := StartRedis("--no-such-setting", "1"); err == nil || !strings.Contains(err.Error(), "no-such-setting") {
		t.Fatalf("got %v, want the server's own complaint", err)
	}
}

func TestServerDiesWithAKilledParent(t *testing.T) {
	if os.Getenv("TESTBED_PARENT") != "" {
		fmt.Println(Redis(t).Addr())
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "TESTBED_PARENT=1", "TMPDIR="+t.TempDir())
	_, inErr := parent.StdinPipe()
	out, outErr := parent.StdoutPipe()
	if err := errors.Join(inErr, outErr, parent.Start()); err != nil {
		t.Fatal(err)
	}
	addr, _ := bufio.NewReader(out).ReadString('\n')
	ping := answers(&RedisServer{addr: strings.TrimSpace(addr)}, "PONG", "PING")
	Eventually(t, ping)
	_ = parent.Process.Kill()
	_ = parent.Wait()
	Eventually(t, func() error {
		if ping() == nil {
			return errors.New("the server still answers")
		}
		return nil
	})
}

func TestProxyFaultsStrikeOnTheRightSideOfTheTarget(t *testing.T) {
	server := Redis(t)
	proxy, err := StartProxy(server.Addr())
	if err != nil {
		t.Fatal(err)
	}
	defer proxy.Stop()
	through := &RedisServer{addr: proxy.Addr()}

	proxy.DropReplies(1)
	if reply, err := through.Do("INCR", "n"); err == nil {
		t.Fatalf("a dropped reply arrived: %q", reply)
	}
	Eventually(t, answers(through, "1", "GET", "n"))

	proxy.Hang()
	conn, err := net.Dial("tcp", proxy.Addr())
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(conn, "INCR n\r\n")
	conn.Close()
	time.Sleep(100 * time.Millisecond) // for a proxy that does not hang to pass it on
	Eventually(t, answers(server, "1", "GET", "n"))
	proxy.Heal()
	Eventually(t, answers(server, "2", "GET", "n"))

	proxy.Refuse()
	if reply, err := through.Do("INCR", "n"); err == nil {
		t.Fatalf("a refused connection answered %q", reply)
	}
	proxy.Heal()
	Eventually(t, answers(through, "2", "GET", "n"))
}
