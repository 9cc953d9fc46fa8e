package cli

import (
	"bufio"
	"encoding/csv"
	"regexp"
	"time"
)

// table is the CSV form of a list.
type table[T any] struct {
	header []string
	rows   func(T) [][]string
}

// start writes the header. csv.Writer shares the buffer of a bufio.Writer, so flushing out flushes both.
func (t table[T]) start(out *bufio.Writer) func(T) error {
	// Without a byte-order mark, Excel reads the file in the system's legacy code page.
	_, _ = out.WriteString("\ufeff")
	w := csv.NewWriter(out)
	_ = w.Write(t.header)
	return func(item T) error {
		for _, row := range t.rows(item) {
			if err := w.Write(row); err != nil {
				return err
			}
		}
		return nil
	}
}

var (
	// A formula also starts after a semicolon or a line break, in spreadsheets that split cells there.
	formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([\s"]*[=+\-@＝＋－＠])`)
	// Up to 11 digits come back from a spreadsheet as they went in.
	plainNumber = regexp.MustCompile(`^(0|[1-9]\d{0,10})$`)
	notText     = regexp.MustCompile(`(?i)^('|\s*(true|false|[($€£¥.]*\d[\d\s.,:/%()e+-]*([ap]m)?|` +
		`(\d+[-/ ]?)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/ ]?\d+)\s*$)`)
)

// textCell puts an apostrophe before users' text that a spreadsheet would run, or read as a number or a date.
func textCell(text string) string {
	if notText.MatchString(text) && !plainNumber.MatchString(text) {
		text = "'" + text
	}
	return formulaStart.ReplaceAllString(text, "$1'$2")
}

// csvTime is RFC 3339 in UTC, or empty for no time.
func csvTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}
