package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/daemon"
)

func (c *cli) promptCommand() *cobra.Command {
	var sizesOnly bool
	cmd := &cobra.Command{
		Use:   "prompt [MINDSET]",
		Short: "Show what a mindset's model is sent, and the size of each part",
		Long: `Show the tools and the system text that a mindset's model is sent before any
conversation, as the files stand now. No model is called.`,
		Example: "  justin prompt sysadmin\n  justin prompt --sizes",
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := daemon.PromptQuery.Ask(cmd.Context(), c.Home, strings.Join(args, ""))
			if sizesOnly {
				report.System, report.Tools = nil, nil
			}
			return present(cmd, report, err, formatPrompt)
		},
	}
	cmd.Flags().BoolVar(&sizesOnly, "sizes", false, "show only the sizes")
	return withJSON(cmd)
}

func formatPrompt(r daemon.PromptReport) string {
	var text strings.Builder
	for _, tool := range r.Tools {
		var schema bytes.Buffer
		_ = json.Compact(&schema, tool.Schema) // it is valid, as a model takes it
		fmt.Fprintf(&text, "── tool %s ──\n%s\n%s\n\n", tool.Name, tool.Description, &schema)
	}
	for i, part := range r.System {
		fmt.Fprintf(&text, "── system text, part %d of %d ──\n%s\n\n", i+1, len(r.System), part)
	}
	var p page
	p.row("BYTES", "KIND", "PART")
	for _, size := range r.Sizes {
		p.row(count(size.Bytes), size.Kind, size.Name)
	}
	p.row(count(r.Bytes), "in all", fmt.Sprintf("for %s, roughly %s tokens", r.Mindset, count(r.Bytes/4)))
	return text.String() + p.columns() + strings.Join(r.Problems, "\n")
}
