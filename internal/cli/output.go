package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"justin/internal/daemon"
)

// page is text for people. Tabs make columns.
type page struct{ strings.Builder }

// row adds a line of cells, each kept to one line.
func (p *page) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = strings.Join(strings.Fields(cell), " ")
	}
	p.WriteString(strings.TrimRight(strings.Join(cells, "\t"), "\t") + "\n")
}

func (p *page) columns() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(w, p.String()) // a builder takes everything
	_ = w.Flush()
	lines := strings.Split(text.String(), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n")
}

// printText writes whole lines, without the characters that would give a
// model's or a stranger's words control of the terminal.
func printText(w io.Writer, text string) error {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
	_, err := fmt.Fprintln(w, strings.TrimRight(text, "\n"))
	return err
}

// confirm says what a command has done, unless it has failed.
func confirm(cmd *cobra.Command, err error, done string) error {
	if err != nil {
		return err
	}
	return printText(cmd.OutOrStdout(), done)
}

// withJSON gives a command the flag that [present] reads.
func withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("json", false, "print JSON, for scripts")
	return cmd
}

// present prints an answer as its text, or as JSON if that was asked for.
func present[T any](cmd *cobra.Command, answer T, err error, format func(T) string) error {
	if err != nil {
		return err
	}
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(answer)
	}
	return printText(cmd.OutOrStdout(), format(answer))
}

func count(n int) string { return humanize.Comma(int64(n)) }

// show prints the answer to a query.
func show[In, Out any](c *cli, cmd *cobra.Command, q daemon.Query[In, Out], in In, format func(Out) string) error {
	answer, err := q.Ask(cmd.Context(), c.Home, in)
	return present(cmd, answer, err, format)
}
