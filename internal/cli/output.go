package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

func choiceFlag(cmd *cobra.Command, name, short, initial, usage string, allowed ...string) *choice {
	c := &choice{value: initial, allowed: allowed}
	cmd.Flags().VarP(c, name, short, usage+": "+strings.Join(allowed, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
	return c
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(value string) error {
	value = strings.ToLower(strings.TrimSpace(value))
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("write one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// printer writes a verb's result in the format that -o names.
type printer struct{ format *choice }

func outputFlag(cmd *cobra.Command) printer {
	return printer{choiceFlag(cmd, "output", "o", "text", "Output format", "text", "json", "yaml")}
}

// print calls describe for text, in which tabs separate columns.
func (p printer) print(cmd *cobra.Command, result any, describe func(w io.Writer)) error {
	if p.format.value == "text" {
		w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		describe(w)
		return w.Flush()
	}
	encoded, err := json.Marshal(result, json.Deterministic(true), jsontext.WithIndent("  "))
	encoded = append(encoded, '\n')
	if err == nil && p.format.value == "yaml" {
		encoded, err = yaml.JSONToYAML(encoded)
	}
	if err != nil {
		return err
	}
	_, err = cmd.OutOrStdout().Write(encoded)
	return err
}
