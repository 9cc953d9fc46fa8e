package ledger

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"flashsale.dev/operator/internal/sale"
)

// Failure is a call that got no answer from Redis.
type Failure struct {
	// InDoubt says that the call may have taken effect.
	InDoubt bool
	cause   error
}

func (f *Failure) Error() string { return "Redis: " + f.cause.Error() }
func (f *Failure) Unwrap() error { return f.cause }

var (
	errBusy        = errors.New("too busy to answer in time")
	errUnconfirmed = errors.New("not every replica has acknowledged")
)

// mayHaveRun reports whether a script may have changed the ledger although sending it failed with err.
func mayHaveRun(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return false
	}
	if _, answered := errors.AsType[redis.Error](err); answered {
		return isScriptFault(err)
	}
	return !errors.Is(err, redis.ErrPoolTimeout)
}

// isScriptFault reports whether a script started and then failed. Redis names the script in such errors alone.
func isScriptFault(err error) bool { return strings.Contains(err.Error(), "user_script") }

// isLasting reports whether trying again within a request's patience is pointless.
func isLasting(err error) bool {
	_, unsafe := errors.AsType[*UnsafeError](err)
	return unsafe || isScriptFault(err) || redis.IsOOMError(err) || redis.IsAuthError(err) || redis.IsPermissionError(err)
}

// complain logs trouble with Redis, at most once a second however many calls meet it.
func (s *Store) complain(name sale.Name, err error) {
	if now := time.Now().Unix(); s.lastLog.Swap(now) != now {
		s.options.Log.Info("Redis did not answer", "sale", name.String(), "cause", fmt.Sprint(err))
	}
}
