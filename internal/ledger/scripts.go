package ledger

import (
	"embed"
	"io/fs"

	"github.com/redis/go-redis/v9"
)

//go:embed lua
var luaFiles embed.FS

type script struct {
	source string
	hash   string
}

// Only buying is refused when Redis is out of memory: orders must still settle, be read and be dropped.
const (
	needsMemory = "#!lua\n"
	allowsOOM   = "#!lua flags=allow-oom\n"
)

var (
	buyScript     = assemble(needsMemory, "parts/timetable", "parts/limits", "buy")
	settleScript  = assemble(allowsOOM, "settle")
	applyScript   = assemble(allowsOOM, "parts/recovery", "apply")
	switchScript  = assemble(allowsOOM, "parts/recovery", "parts/fences", "switch")
	restoreScript = assemble(allowsOOM, "parts/recovery", "restore")
	tendScript    = assemble(allowsOOM, "parts/recovery", "parts/entries", "parts/fences", "tend")
	reportScript  = assemble(allowsOOM, "parts/timetable", "parts/figures", "report")
	roundsScript  = assemble(allowsOOM, "parts/figures", "rounds")
	refusedScript = assemble(allowsOOM, "refused")
	ordersScript  = assemble(allowsOOM, "parts/recovery", "parts/entries", "parts/pages", "orders")
	feedScript    = assemble(allowsOOM, "parts/recovery", "parts/entries", "parts/pages", "feed")
)

// assemble makes the named files the body of the function that commit.lua calls.
func assemble(shebang string, names ...string) *script {
	read := func(path string) string { return string(must(luaFiles.ReadFile(path))) }
	source := shebang
	for _, path := range must(fs.Glob(luaFiles, "lua/prelude/*.lua")) {
		source += read(path)
	}
	source += "local function operate()\n"
	for _, name := range names {
		source += read("lua/" + name + ".lua")
	}
	source += "end\n" + read("lua/commit.lua")
	return &script{source: source, hash: redis.NewScript(source).Hash()}
}

// must is for calls that only a mistake in this package can fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
