package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var english = message.NewPrinter(language.English)

// grouped writes a number with commas between the thousands.
func grouped[T int | int64](n T) string { return english.Sprint(n) }

func counted[T int | int64](n T, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return grouped(n) + " " + noun + "s"
}

const timeLayout = "Mon 2006-01-02 15:04:05 -07:00"

// span writes a duration as a spec does, such as 1d12h.
func span(d time.Duration) string {
	text := ""
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}} {
		if d >= unit.size {
			text += fmt.Sprintf("%d%s", d/unit.size, unit.name)
			d %= unit.size
		}
	}
	return cmp.Or(text, "0s")
}

// shown quotes users' text that would otherwise move the cursor or break a table.
func shown(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

const barWidth = 20

// bar draws done and pending as parts of total. It is full only when nothing is left.
func bar(done, pending, total int64) string {
	total = max(total, done+pending, 1)
	solid := int(done * barWidth / total)
	taken := int((done + pending) * barWidth / total)
	return strings.Repeat("█", solid) + strings.Repeat("▒", taken-solid) + strings.Repeat("·", barWidth-taken)
}
