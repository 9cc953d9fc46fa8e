package ledger

import (
	"encoding/binary"
	"strconv"
	"strings"
	"time"

	"flashsale.dev/operator/internal/sale"
)

// reader takes apart what the scripts' struct.pack made. Its strings share the reply's memory.
type reader string

func (r *reader) take(n int) string {
	taken := string((*r)[:n])
	*r = (*r)[n:]
	return taken
}

func (r *reader) number(width int) int64 {
	var n int64
	digits := r.take(width)
	for i := range width {
		n = n<<8 | int64(digits[i])
	}
	return n
}

// text reads a string that follows its length.
func (r *reader) text(width int) string { return r.take(int(r.number(width))) }

func (r *reader) time() time.Time { return millis(r.number(8)).time() }

func appendNumber(to []byte, width int, n int64) []byte {
	var digits [8]byte
	binary.BigEndian.PutUint64(digits[:], uint64(n))
	return append(to, digits[8-width:]...)
}

func appendText(to []byte, width int, text string) []byte {
	return append(appendNumber(to, width, int64(len(text))), text...)
}

func appendFlag(to []byte, set bool) []byte {
	if set {
		return append(to, 1)
	}
	return append(to, 0)
}

// millis is an instant on Redis's clock, or 0 for none. It is a float because cjson writes distant ones with an exponent.
type millis float64

func toMillis(t time.Time) millis {
	if t.IsZero() {
		return 0
	}
	return millis(max(t.UnixMilli(), 1))
}

func (m millis) time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m)).UTC()
}

// bulk is a script argument that costs no allocation when passed by pointer.
type bulk []byte

func (b *bulk) MarshalBinary() ([]byte, error) { return *b, nil }

var details = map[sale.Code]string{
	sale.CodeFrozen:            "the sale's data in Redis was lost or rolled back; it is frozen until an administrator recovers it",
	sale.CodeUnknownSale:       "no sale has this namespace and name",
	sale.CodeUnknownOrder:      "this sale has no such order",
	sale.CodeKeyReused:         "this buyer has used this Idempotency-Key for a different basket",
	sale.CodePaused:            "the sale is paused",
	sale.CodeNotOpen:           "the sale is not open yet",
	sale.CodeEnded:             "the sale has ended",
	sale.CodeNotEligible:       "no open window admits this buyer",
	sale.CodeUnknownGood:       "this good is not on sale",
	sale.CodeLimitReached:      "this would take the buyer past a limit",
	sale.CodeSoldOut:           "none are left",
	sale.CodeInsufficientStock: "fewer are left than were asked for",
	sale.CodeWrongState:        "the order's state does not allow this",
	sale.CodeHoldLimit:         "the hold cannot be extended any further",
	sale.CodeNotFrozen:         "the sale is not frozen, so there is nothing to recover",
	sale.CodeNotDeleted:        "delete the FlashSale before purging its ledger",
	sale.CodeCursorExpired:     "the cursor was trimmed, or is from before a recovery; start again without one",
	sale.CodeTooLarge:          "a sale has at most 100 named consumers; delete one",
}

func refuse(code sale.Code) *sale.Refusal { return &sale.Refusal{Code: code, Detail: details[code]} }

// refusals reads the refusals in one reply. Those that are alike, as most of a batch's are, share one value.
type refusals struct {
	text string
	last *sale.Refusal
}

// read takes a code, and then perhaps a reason and a subject, with a space between them.
func (s *refusals) read(text string) *sale.Refusal {
	if text == s.text {
		return s.last
	}
	code, rest, _ := strings.Cut(strings.Clone(text), " ")
	reason, subject, _ := strings.Cut(rest, " ")
	refusal := refuse(sale.Code(code))
	refusal.Reason = sale.Reason(reason)
	switch refusal.Code {
	case sale.CodeNotOpen:
		refusal.OpensAt = millis(must(strconv.ParseFloat(subject, 64))).time()
	case sale.CodeWrongState:
		refusal.State = stateOf(subject[0])
	default:
		refusal.Good = subject
	}
	s.text, s.last = text, refusal
	return refusal
}
