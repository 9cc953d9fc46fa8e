package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"flashsale.dev/operator/internal/testbed"
)

// guard is a defence of the ledger, and the edits to one file of internal/ledger that take it away.
type guard struct {
	file  string
	edits map[string]string
}

var guards = map[string]guard{
	"deduplication": {"lua/buy.lua", map[string]string{"if known then return nil, known end": ""}},
	"wait": {"node.go", map[string]string{
		"if replicas > 0 {":          "if false {",
		"acknowledged.Val() < count": "false",
	}},
	"marks": {"lua/prelude/7-open.lua", map[string]string{"kept = version <= ": "kept = true or version <= "}},
}

func (g guard) path() string { return testbed.Path("internal", "ledger", g.file) }

func (g guard) remove() (string, error) {
	source, err := os.ReadFile(g.path())
	if err != nil {
		return "", err
	}
	text := string(source)
	for old, replacement := range g.edits {
		if strings.Count(text, old) != 1 {
			return "", fmt.Errorf("%s must hold %q once; update hack/faults/mutants.go", g.path(), old)
		}
		text = strings.Replace(text, old, replacement, 1)
	}
	return text, nil
}

// buildWithout builds an operator that lacks the guard in dir, and leaves the source tree alone.
func (g guard) buildWithout(dir string) (string, error) {
	edited, overlay, binary := filepath.Join(dir, "edited"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "flashsale-operator")
	text, err := g.remove()
	replace, jsonErr := json.Marshal(map[string]map[string]string{"Replace": {g.path(): edited}})
	if err := errors.Join(err, jsonErr, os.WriteFile(edited, []byte(text), 0o600), os.WriteFile(overlay, replace, 0o600)); err != nil {
		return "", err
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-overlay", overlay, "-o", binary, "./cmd/flashsale-operator")
	build.Dir, build.Stderr = testbed.Path(), os.Stderr
	return binary, build.Run()
}
