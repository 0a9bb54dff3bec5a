package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/config"
	"justin/internal/daemon"
	"justin/internal/feature/mcp"
)

func (c *cli) mcpCommand() *cobra.Command {
	return group("mcp", "List MCP servers, and sign in to them",
		command("list", "Connect to each server, and show its tools and who has them", c.withServers(listServers)),
		command("login SERVER", "Sign in to a server that has auth: oauth", c.withServers(logIn)))
}

func logIn(cmd *cobra.Command, _ *config.Config, pool *mcp.Pool) error {
	name, out := cmd.Flags().Arg(0), cmd.OutOrStdout()
	err := pool.Login(cmd.Context(), name, func(address string) { fmt.Fprintf(out, "Open this in a browser:\n\n  %s\n\n", address) })
	return confirm(cmd, err, "Signed in to "+name+".")
}

func (c *cli) withServers(do func(*cobra.Command, *config.Config, *mcp.Pool) error) action {
	return c.inHome(func(a *daemon.App, cmd *cobra.Command, _ []string) error {
		pool := a.MCPPool(a.Config().MCP)
		defer pool.Close()
		return do(cmd, a.Config(), pool)
	})
}

func listServers(cmd *cobra.Command, cfg *config.Config, pool *mcp.Pool) (failed error) {
	ctx, cancel := context.WithTimeout(cmd.Context(), mcp.CheckTimeout)
	defer cancel()
	out := cmd.OutOrStdout()
	if len(cfg.MCP) == 0 {
		fmt.Fprintf(out, "There are no servers under mcp.servers in %s.\n", config.File)
	}
	for _, status := range pool.Status(ctx) {
		if status.Err != nil {
			failed = errors.Join(failed, status.Err)
			continue
		}
		var holders []string
		for _, m := range cfg.Mindsets {
			if slices.Contains(m.MCP, status.Server) {
				holders = append(holders, string(m.ID))
			}
		}
		nobody := fmt.Sprintf("nobody yet (add mcp: [%s] to a mindset)", status.Server)
		fmt.Fprintf(out, "%s: %d tools, for %s\n", status.Server, status.Tools, cmp.Or(strings.Join(holders, ", "), nobody))
		for _, tool := range pool.Tools(ctx, []string{status.Server}) {
			if tool.NeedsApproval {
				tool.Name += " (needs approval)"
			}
			fmt.Fprintln(out, " ", tool.Name)
		}
	}
	return failed
}
