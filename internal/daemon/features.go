package daemon

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/feature/approvals"
	"justin/internal/feature/backup"
	"justin/internal/feature/browser"
	"justin/internal/feature/calendar"
	"justin/internal/feature/checkout"
	"justin/internal/feature/commands"
	"justin/internal/feature/github"
	"justin/internal/feature/history"
	"justin/internal/feature/mail"
	"justin/internal/feature/mcp"
	"justin/internal/feature/proposals"
	"justin/internal/feature/runtimes"
	"justin/internal/feature/schedules"
	"justin/internal/feature/search"
	"justin/internal/feature/shell"
	"justin/internal/feature/team"
	"justin/internal/feature/triggers"
	"justin/internal/feature/web"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/sandbox"
	"justin/internal/tools"
	"justin/internal/turn"
	remote "justin/workspaces/backup"
)

// features lists every feature, in the order in which they prepare the settings and
// offer their tools. None does any work before it is run or used.
func (a *App) features() []assistant.Feature {
	sh := shell.New(a.Journal, a.Secrets, a.shellSettings)
	a.triggers = &triggers.Service{Journal: a.Journal, Tracker: a.Tracker, Redact: a.Secrets.Redact, GitHub: a.GitHub}
	jobs := schedules.New(a.Assistant, a.Journal, a.Tracker, a.Scheduler, a.Accounts)
	jobs.Calendars = func() calendar.Set {
		return calendar.Set{Calendars: a.Config().Calendars, Zone: a.Config().Zone, HTTP: a.Net.Client, Addresses: slices.Collect(maps.Keys(a.Config().Mail))}
	}
	browsers := &browser.Pool{Secrets: a.Secrets, Settings: a.browserSettings}
	return []assistant.Feature{
		history.Feature(a.Workspaces, a.Journal, a.Secrets),
		approvals.Feature(),
		a.shellFeature(sh),
		sh.Supervisor(a.Scheduler, a.Scope).Feature(),
		(&checkout.Service{Journal: a.Journal, Secrets: a.Secrets, Settings: a.Settings, Exec: sh.Strict, Sandbox: a.confinedShell,
			GitHub: a.gitHubAccess, Remote: func(id journal.MindsetID) bool { return len(a.Config().Mindset(id).Exec.Via) > 0 }}).Feature(),
		a.Runtimes().Feature(),
		a.grantsFeature(browsers.Installed),
		proposals.Feature(a.Secrets, a.addProposedMindset),
		{Tools: a.index.Tools},
		{Tools: a.webTools},
		browsers.Feature(),
		a.gitHubFeature(),
		{Tools: func(_ context.Context, s *tools.Scope) []turn.Tool {
			return jobs.Calendars().Tools(s.Mindset.ID, a.Secrets)
		}},
		a.mcpFeature(),
		a.backupFeature(),
		a.Team().Feature(func() team.Settings { return a.next.Team }),
		a.triggers.Feature(func() triggers.Settings { return a.next.Triggers }),
		(&mail.Service{Journal: a.Journal, Secrets: a.Secrets, Net: a.Net.Mail(), Deliver: a.triggers.Deliver,
			Accounts: func() map[string]mail.Account { return a.Config().Mail }}).Feature(),
		a.boardFeature(),
		jobs.Feature(func() []schedules.Job { return a.next.Jobs }),
		commands.New(a.Assistant, a.Tracker, a.Scheduler, a.Intake, a),
		a.console.Feature(),
		{Run: a.watchConfig},
	}
}

// Runtimes returns the coding agents that run mindsets.
func (a *App) Runtimes() runtimes.Runtimes {
	return runtimes.Runtimes{Journal: a.Journal, Settings: a.Settings, Shell: a.shellSettings,
		Of: func(id journal.MindsetID) runtimes.Runtime { return a.Config().Mindset(id).Runtime }}
}

// Team returns the people who share the assistant.
func (a *App) Team() *team.Team {
	return &team.Team{Assistant: a.Assistant, Journal: a.Journal, Tracker: a.Tracker, Scheduler: a.Scheduler, Accounts: a.Accounts.States,
		Home: a.Workspaces, Settings: func() team.Settings { return a.Config().Team }}
}

// embedder uses the embedding model that the owner has named, or else that of the mindset's provider.
// A conversation that was moved to another provider gets none, so that its text does not go to the first.
func (a *App) embedder(t journal.Turn) search.Embedder {
	m, catalog := a.Config().Mindset(t.Conversation.Mindset), a.catalog.Load()
	ref := cmp.Or(m.Embeddings, catalog.Embeddings(m.Model))
	if m.WordsOnly || ref != cmp.Or(m.Embeddings, catalog.Embeddings(cmp.Or(t.Conversation.Model, m.Model))) {
		return search.Embedder{}
	}
	return search.Embedder{Model: ref, Embed: func(ctx context.Context, texts []string) (vectors [][]float32, err error) {
		err = a.Meter(t, func() (used []model.Usage, err error) {
			vectors, used, err = catalog.Embed(ctx, ref, texts)
			return used, err
		})
		return vectors, err
	}}
}

func (a *App) webTools(_ context.Context, scope *tools.Scope) []turn.Tool {
	fetch := web.FetchTool(func() web.Fetcher {
		cfg := a.Config()
		rule := cfg.Grants().Rule(string(scope.Mindset.ID), cfg.Web.AllowPrivate...)
		rule.Servers = sandbox.ServersOf(a.shellSettings(scope.Mindset).Cache)
		return web.Fetcher{Allow: rule, Dial: a.Net.dial}
	})
	offered := []turn.Tool{scope.WithRemedy(fetch, "net")}
	switch search := a.Config().Web; search.Search {
	case "brave":
		offered = append(offered, web.Brave(a.Net.Client, search.BaseURL, search.APIKey).Tool())
	case "searxng":
		offered = append(offered, web.SearXNG(a.Net.Client, search.BaseURL).Tool())
	case "model":
		if search := a.catalog.Load().Searcher(a.Config().Mindset(scope.Mindset.ID).Model); search != nil {
			offered = append(offered, web.ProviderSearchTool(search))
		}
	}
	return offered
}

// browserSettings gives a browser its mindset's network and logins, and no folder or variable.
func (a *App) browserSettings(scope *tools.Scope) (_ sandbox.Spec, logins []browser.Login, _ error) {
	if a.testSandbox() != nil {
		return sandbox.Spec{}, nil, sandbox.ErrUnavailable
	}
	cfg, id := a.Config(), string(scope.Mindset.ID)
	for _, entry := range cfg.Grants().Mindsets[id].Logins {
		name, origin, _ := strings.Cut(entry, "@")
		logins = append(logins, browser.Login{Name: name, Origin: origin, Value: cfg.Getenv(name)})
	}
	own, err := a.shellSettings(scope.Mindset).Confined(scope)
	own.Network.Servers = sandbox.ServersOf(own.Cache)
	return sandbox.Spec{Dir: filepath.Join(a.Workspaces.Dir(), "state", "browser", id), Hidden: own.Hidden, Network: own.Network, Quota: own.Quota}, logins, err
}

// MCPPool returns a pool of servers that has started none yet.
func (h *Home) MCPPool(servers map[string]mcp.Server) *mcp.Pool {
	return mcp.New(filepath.Join(h.StateDir(), "mcp"), h.Net.Client, servers)
}

func (a *App) mcpFeature() assistant.Feature {
	return a.MCPPool(nil).Feature(a.Secrets,
		func() map[string]mcp.Server { return a.next.MCP },
		func(id journal.MindsetID) []string { return a.Config().Mindset(id).MCP })
}

// Backup returns what goes into the backup besides the files.
func (a *App) Backup() remote.Backup {
	return backup.For(a.Workspaces.Store, a.Journal, a.Redactor.Redact, func() string { return PublicGitHubToken(a.Config()) })
}

func (a *App) backupFeature() assistant.Feature {
	return assistant.Feature{
		Run:   func(ctx context.Context) error { return backup.Run(ctx, a.Journal, a.Backup()) },
		Check: a.checkRemote,
	}
}

func (a *App) checkRemote(ctx context.Context) (findings []chat.Finding) {
	if address := a.Backup().Remote(); address != "" {
		err := a.Backup().Check(ctx)
		findings = append(findings, chat.NewFinding("backup to "+address, err, "mend the remote or its login, or choose another with: justin backup URL"))
	}
	return findings
}

func (a *App) gitHubAccess(id journal.MindsetID) (*github.Client, github.Grants) {
	return a.gitHub.Load(), a.Config().Mindset(id).Repos
}

func (a *App) gitHubFeature() assistant.Feature {
	f := github.NewService(a.Journal, a.gitHubAccess, a.confinedShell).Feature()
	f.Prepare = func(*assistant.Settings) (func(), error) {
		// A client is kept while it can be, as it knows the rate limit and guards its mirrors.
		if a.gitHub.Load() != nil && a.next.GitHub == a.Config().GitHub {
			return nil, nil
		}
		options := a.next.GitHub
		options.HTTP, options.Mirrors = a.Net.Client, filepath.Join(a.StateDir(), "github")
		next, err := github.New(options)
		return func() { a.gitHub.Store(next) }, err
	}
	return f
}

// GitHub returns the client with the configured login.
func (a *App) GitHub() *github.Client { return a.gitHub.Load() }

// PublicGitHubToken is empty if the token is an Enterprise server's, which github.com must not see.
func PublicGitHubToken(cfg *config.Config) string {
	if api := strings.TrimSuffix(cfg.GitHub.APIURL, "/"); api != "" && api != "https://api.github.com" {
		return ""
	}
	return cfg.GitHub.Token
}
