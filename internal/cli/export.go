package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"flashsale.dev/operator/internal/cli/backup"
)

func exportFormatFlag(cmd *cobra.Command) *choice {
	return choiceFlag(cmd, "output", "o", "jsonl", "Output format, where json is JSON Lines too", "jsonl", "json", "csv")
}

// export streams a list to stdout. A total of zero is unknown.
func export[T any](cmd *cobra.Command, format *choice, list iter.Seq2[T, error], total int64, form table[T]) error {
	out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
	write := jsonLines[T](out)
	if format.value == "csv" {
		write = form.start(out)
	}
	progress := newProgress(cmd)
	// On one terminal, the two would overwrite each other.
	if isTerminal(cmd.OutOrStdout()) {
		progress.out = io.Discard
	}
	progress.Begin("Exported", total)
	defer progress.End()
	for item, err := range list {
		if err == nil {
			err = write(item)
		}
		if err != nil {
			// A pipe hides the exit code, and a short export looks like a whole one.
			_, _ = out.WriteString(backup.Incomplete + "\n")
			return errors.Join(fmt.Errorf("the export is incomplete: %w", err), out.Flush())
		}
		progress.Add(1)
	}
	return out.Flush()
}

func jsonLines[T any](out io.Writer) func(T) error {
	encoder := jsontext.NewEncoder(out)
	return func(item T) error { return json.MarshalEncode(encoder, &item, json.Deterministic(true)) }
}
