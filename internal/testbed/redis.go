package testbed

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// RedisServer is a running Redis, Valkey or Sentinel.
type RedisServer struct {
	*Process
	addr     string
	password string
}

// Redis starts a server that lasts as long as the test.
func Redis(t testing.TB, args ...string) *RedisServer {
	t.Helper()
	server, err := StartRedis(args...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server
}

// StartRedis starts redis-server, or the program that FLASHSALE_REDIS_SERVER names, with an append-only file
// that it never syncs. Args are further flags, one word each: "--appendonly", "no".
func StartRedis(args ...string) (*RedisServer, error) {
	return startRedis([]string{`save ""`, "appendonly yes", "appendfsync no", "repl-diskless-sync-delay 0"}, args)
}

func startRedis(config, args []string) (*RedisServer, error) {
	path := cmp.Or(os.Getenv("FLASHSALE_REDIS_SERVER"), "redis-server")
	var err error
	if !strings.Contains(path, "/") {
		if path, err = Tool(path); err != nil {
			return nil, err
		}
	}
	server := &RedisServer{}
	if server.addr, err = FreeAddr(); err != nil {
		return nil, err
	}
	if i := slices.Index(args, "--requirepass"); i >= 0 && i+1 < len(args) {
		server.password = args[i+1]
	}
	host, port, _ := strings.Cut(server.addr, ":")
	config = append([]string{"bind " + host, "port " + port}, config...)
	server.Process, err = Start(Command{
		Path:  path,
		Args:  append([]string{"./redis.conf"}, args...),
		Files: map[string]string{"redis.conf": strings.Join(config, "\n") + "\n"},
		Ready: server.ready,
	})
	if err != nil {
		return nil, err
	}
	return server, nil
}

func (s *RedisServer) ready() error {
	_, err := s.Do("PING")
	// A server that a test has locked with ACLs is up all the same.
	if reply, ok := errors.AsType[replyError](err); ok && !strings.HasPrefix(string(reply), "LOADING") {
		return nil
	}
	return err
}

// Addr is the host and port.
func (s *RedisServer) Addr() string { return s.addr }

// URL is a redis:// URL, with the password if the server was given --requirepass.
func (s *RedisServer) URL() string {
	u := url.URL{Scheme: "redis", Host: s.addr}
	if s.password != "" {
		u.User = url.UserPassword("", s.password)
	}
	return u.String()
}

// Do runs one command on a new connection. Nil is "", and an array has one element a line.
func (s *RedisServer) Do(args ...string) (string, error) {
	conn, err := net.DialTimeout("tcp", s.addr, Patience)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(Patience)); err != nil {
		return "", err
	}
	if s.password != "" {
		if _, err := roundTrip(conn, "AUTH", s.password); err != nil {
			return "", err
		}
	}
	return roundTrip(conn, args...)
}

// Info returns one field of INFO.
func (s *RedisServer) Info(field string) (string, error) {
	info, err := s.Do("INFO")
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(info) {
		if value, ok := strings.CutPrefix(line, field+":"); ok {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("INFO has no field %s", field)
}

type replyError string

func (e replyError) Error() string { return string(e) }

func roundTrip(conn net.Conn, args ...string) (string, error) {
	request := fmt.Appendf(nil, "*%d\r\n", len(args))
	for _, arg := range args {
		request = fmt.Appendf(request, "$%d\r\n%s\r\n", len(arg), arg)
	}
	if _, err := conn.Write(request); err != nil {
		return "", err
	}
	return readReply(bufio.NewReader(conn))
}

func readReply(r *bufio.Reader) (string, error) {
	line, err := r.ReadString('\n')
	if err != nil {
		return "", err
	}
	kind, text := line[0], strings.TrimSuffix(line[1:], "\r\n")
	switch kind {
	case '+', ':':
		return text, nil
	case '-':
		return "", replyError(text)
	}
	size, err := strconv.Atoi(text)
	if err != nil || size < 0 {
		return "", err
	}
	if kind == '$' {
		bulk := make([]byte, size+len("\r\n"))
		_, err := io.ReadFull(r, bulk)
		return string(bulk[:size]), err
	}
	elements := make([]string, size)
	for i := range elements {
		if elements[i], err = readReply(r); err != nil {
			return "", err
		}
	}
	return strings.Join(elements, "\n"), nil
}
