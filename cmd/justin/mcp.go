package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/feature/mcp"
	"justin/internal/tools"
	"justin/internal/turn"
)

// mcpPatience is how long a command waits for the servers, which may have to be downloaded first.
const mcpPatience = 30 * time.Second

func (c *cli) mcpPool(servers map[string]mcp.Server) *mcp.Pool {
	return mcp.New(filepath.Join(c.stateDir(), "mcp"), c.net.client, servers)
}

func mcpServers(cfg *config.Config) (map[string]mcp.Server, error) {
	servers := map[string]mcp.Server{}
	for _, s := range cfg.MCP {
		servers[s.Name] = mcp.Server{
			Command: s.Command, Args: s.Args, Env: s.Env, Cwd: s.Dir, URL: s.URL, Headers: s.Headers, OAuth: s.OAuth, SSE: s.SSE,
			ConnectTimeout: s.ConnectTimeout, CallTimeout: s.CallTimeout,
			Rules: mcp.Rules{Include: s.Include, Exclude: s.Exclude, Approve: s.Approve},
		}
		if err := servers[s.Name].Validate(); err != nil {
			return nil, setupError{fmt.Errorf("%s: mcp.servers.%s: %w", config.File, s.Name, err)}
		}
	}
	return servers, nil
}

func (a *app) mcpPart() part {
	pool := a.mcpPool(nil)
	var next map[string]mcp.Server
	return part{
		Feature: assistant.Feature{
			Tools: func(ctx context.Context, scope *tools.Scope) []turn.Tool {
				granted := entry(a.config.Load(), scope.Mindset.ID).MCP
				return pool.Tools(ctx, granted).Only(scope.Mindset.Tools.Allows).ForTurn(a.Secrets)
			},
			Run: func(ctx context.Context) error {
				<-ctx.Done()
				pool.Close()
				return nil
			},
		},
		adjust: func(cfg *config.Config, _ *assistant.Settings) (err error) {
			next, err = mcpServers(cfg)
			return err
		},
		applied: func(*config.Config) { pool.Reconfigure(next) },
		status: func(r *statusReport) {
			r.Problems = append(r.Problems, mcpFindings(a.config.Load(), pool.Failures())...)
		},
		check: func(ctx context.Context) []chat.Finding {
			ctx, cancel := context.WithTimeout(ctx, mcpPatience)
			defer cancel()
			return mcpFindings(a.config.Load(), pool.Status(ctx))
		},
	}
}

func mcpFindings(cfg *config.Config, statuses []mcp.Status) (findings []chat.Finding) {
	for _, status := range statuses {
		finding := chat.Finding{Subject: "MCP server " + status.Server}
		if status.Err != nil {
			finding.Problem = strings.TrimPrefix(status.Err.Error(), finding.Subject+": ")
			finding.Fix = fmt.Sprintf("check mcp.servers.%s in %s", status.Server, config.File)
			if slices.ContainsFunc(cfg.MCP, func(s config.Server) bool { return s.Name == status.Server && s.OAuth }) {
				finding.Fix += ", or run: justin mcp login " + status.Server
			}
		}
		findings = append(findings, finding)
	}
	return findings
}

func (c *cli) mcpCommand() *cobra.Command {
	group := &cobra.Command{Use: "mcp", Short: "List MCP servers, and sign in to them"}
	group.AddCommand(&cobra.Command{
		Use:   "list",
		Short: "Connect to each server, and show its tools and who has them",
		Args:  cobra.NoArgs,
		RunE:  c.withServers(c.listServers),
	}, &cobra.Command{
		Use:   "login SERVER",
		Short: "Sign in to a server that has auth: oauth",
		Args:  cobra.ExactArgs(1),
		RunE: c.withServers(func(cmd *cobra.Command, _ *config.Config, pool *mcp.Pool) error {
			name, out := cmd.Flags().Arg(0), cmd.OutOrStdout()
			err := pool.Login(cmd.Context(), name, func(address string) { fmt.Fprintf(out, "Open this in a browser:\n\n  %s\n\n", address) })
			if err == nil {
				fmt.Fprintf(out, "Signed in to %s.\n", name)
			}
			return err
		}),
	})
	return group
}

func (c *cli) withServers(do func(*cobra.Command, *config.Config, *mcp.Pool) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		if err := c.needHome(); err != nil {
			return err
		}
		cfg, err := c.load()
		if err != nil {
			return err
		}
		servers, err := mcpServers(cfg)
		if err != nil {
			return err
		}
		pool := c.mcpPool(servers)
		defer pool.Close()
		return do(cmd, cfg, pool)
	}
}

func (c *cli) listServers(cmd *cobra.Command, cfg *config.Config, pool *mcp.Pool) (failed error) {
	ctx, cancel := context.WithTimeout(cmd.Context(), mcpPatience)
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
				holders = append(holders, m.ID)
			}
		}
		if holders == nil {
			holders = []string{fmt.Sprintf("nobody yet (add mcp: [%s] to a mindset)", status.Server)}
		}
		fmt.Fprintf(out, "%s: %d tools, for %s\n", status.Server, status.Tools, strings.Join(holders, ", "))
		for _, tool := range pool.Tools(ctx, []string{status.Server}) {
			if tool.NeedsApproval {
				tool.Name += " (needs approval)"
			}
			fmt.Fprintln(out, " ", tool.Name)
		}
	}
	return failed
}
