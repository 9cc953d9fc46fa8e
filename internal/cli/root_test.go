package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flashsale.dev/operator/internal/testbed"
)

func TestExitCodesTellAnAnswerFromAMistakeAndFromSilence(t *testing.T) {
	nobody, err := testbed.StartProxy(strings.TrimPrefix(stack.Operator.URL(), "http://"))
	must(t, err)
	defer nobody.Stop()
	nobody.Refuse()
	for _, c := range []struct {
		args string
		code int
		says string
	}{
		{"status absent", 1, "default/absent; -n sets the namespace"},
		{"status absent -n shop", 1, "shop/absent"},
		{"stats absent", 2, "Did you mean this? status"},
		{"status", 2, "name one sale"},
		{"status shop/absent", 2, "absent -n shop"},
		{"status absent -o xml", 2, "text, json, yaml"},
		{"status absent --context nowhere", 2, "nowhere"},
		{"status absent --endpoint sale.example.com", 2, "is not the URL of an endpoint"},
		{"status absent --key not-the-right-key-at-all", 3, "FLASHSALE_KEY"},
		{"orders absent --endpoint http://" + nobody.Addr(), 3, nobody.Addr()},
	} {
		t.Run(c.args, func(t *testing.T) { run(t, strings.Fields(c.args)...).exits(c.code, c.says) })
	}
}

func TestKubectlRunsThePluginAndCompletesSaleNames(t *testing.T) {
	s, dir := newShop(t, oneGood+open), t.TempDir()
	for _, name := range []string{"kubectl-flashsale", "kubectl_complete-flashsale"} {
		must(t, os.Symlink(plugin, filepath.Join(dir, name)))
	}
	path, err := testbed.Tool("kubectl")
	must(t, err)
	cmd := command(t, "__complete", "flashsale", "status", s.name[:len(s.name)-1])
	cmd.Path, cmd.Args[0], cmd.Env = path, path, append(cmd.Env, "PATH="+dir)
	start(t, cmd, "")().exits(0, s.name+" ")
}
