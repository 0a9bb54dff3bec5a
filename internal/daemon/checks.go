package daemon

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/feature/browser"
	"justin/internal/model"
	"justin/internal/model/providers"
	"justin/internal/tools/catalog"
)

// check is one thing to examine.
type check struct {
	subject string
	run     func(context.Context) []chat.Finding
}

// Examine makes the checks of `justin doctor`.
func (a *App) Examine(ctx context.Context) []chat.Finding {
	checks := append(modelChecks(ctx, a.catalog.Load(), a.Config().Mindsets...), a.accountChecks("")...)
	checks = append(checks, check{"bindings", a.checkBindings}, check{"skills and prompt files", a.checkPrompts}, check{"browser", a.checkBrowser})
	for _, f := range a.Features() {
		if f.Check != nil {
			checks = append(checks, check{"tools", f.Check})
		}
	}
	return a.runChecks(ctx, checks)
}

// CheckModel examines the default mindset's model.
func (h *Home) CheckModel(ctx context.Context, cfg *config.Config) []chat.Finding {
	return h.runChecks(ctx, modelChecks(ctx, h.Net.Catalog(cfg), config.Mindset{Model: cfg.Mindset("").Model}))
}

// CheckDiscord examines the Discord accounts.
func (a *App) CheckDiscord(ctx context.Context) []chat.Finding {
	return a.runChecks(ctx, a.accountChecks(config.Discord))
}

// Masked takes the secrets out of findings.
func (h *Home) Masked(findings []chat.Finding) []chat.Finding {
	for i, f := range findings {
		findings[i] = chat.Finding{Subject: h.Redactor.Redact(f.Subject), Problem: h.Redactor.Redact(f.Problem), Fix: h.Redactor.Redact(f.Fix)}
	}
	return findings
}

const checkPatience = 45 * time.Second

// runChecks runs them all at once, and returns their findings in order. It abandons one that hangs.
func (h *Home) runChecks(ctx context.Context, checks []check) []chat.Finding {
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	found := make([][]chat.Finding, len(checks))
	var running sync.WaitGroup
	for i, c := range checks {
		done := make(chan []chat.Finding, 1)
		go func() { done <- c.run(ctx) }()
		running.Go(func() {
			select {
			case found[i] = <-done:
			case <-ctx.Done():
				found[i] = []chat.Finding{{Subject: c.subject, Problem: fmt.Sprint("no answer within ", checkPatience), Fix: "check the network, and try again"}}
			}
		})
	}
	running.Wait()
	return h.Masked(slices.Concat(found...))
}

// modelChecks has one check for each model that the mindsets may call.
func modelChecks(ctx context.Context, catalog *providers.Catalog, of ...config.Mindset) (checks []check) {
	usual := sync.OnceValues(func() (model.Ref, error) { return catalog.Default(ctx) })
	var refs []model.Ref
	for _, m := range of {
		if m.Runtime.Name != "" {
			continue
		}
		if m.Model == "" {
			m.Model, _ = usual()
		}
		refs = append(append(refs, m.Model), m.Fallbacks...)
	}
	slices.Sort(refs)
	for _, ref := range slices.Compact(refs) {
		subject := strings.TrimSpace("model " + string(ref))
		checks = append(checks, check{subject, func(ctx context.Context) []chat.Finding {
			if ref == "" {
				_, err := usual()
				return []chat.Finding{chat.NewFinding(subject, err, "`justin init` asks for a key, and checks it")}
			}
			f := chat.NewFinding(subject, catalog.Check(ctx, ref), "")
			// A model's error names it, and goes on to say what to do.
			f.Problem, f.Fix, _ = strings.Cut(strings.TrimPrefix(f.Problem, string(ref)+" "), ". ")
			return []chat.Finding{f}
		}})
	}
	return checks
}

// accountChecks has one check for each account of a service, or of any.
func (a *App) accountChecks(service chat.Service) (checks []check) {
	for _, st := range a.Accounts.States() {
		checker, ok := st.Adapter.(chat.Checker)
		if !ok || service != "" && st.Account.Service != service {
			continue
		}
		checks = append(checks, check{st.Account.String(), func(ctx context.Context) []chat.Finding {
			met, _ := a.Intake.Obstacles(st.Account) // the journal has a check of its own
			findings := append(checker.Check(ctx, a.Intake.Layout(st.Account)), met...)
			for i := range findings {
				findings[i].Subject = st.Account.String() + " " + findings[i].Subject
			}
			return findings
		}})
	}
	return checks
}

// checkBindings looks for those that can never match. Whether their channels exist is the accounts' to say.
func (a *App) checkBindings(context.Context) (findings []chat.Finding) {
	cfg := a.Config()
	for _, b := range cfg.Bindings {
		if !slices.ContainsFunc(cfg.Accounts, func(account config.Account) bool { return b.Covers(account.Account) }) {
			where := strings.TrimSuffix(chat.Account{Service: b.Service, ID: b.Account}.String(), "/")
			findings = append(findings, chat.Finding{Subject: "bindings",
				Problem: fmt.Sprintf("%s is bound to %s, which is off or has no login", b.Mindset, where),
				Fix:     fmt.Sprintf("set it up under channels.%s in %s, or remove the binding", b.Service, config.File)})
		}
	}
	return chat.OrPassed(findings, "bindings")
}

// checkBrowser makes no failure of a missing one, as many homes do without.
func (a *App) checkBrowser(context.Context) []chat.Finding {
	if !slices.ContainsFunc(a.Config().Mindsets, func(m config.Mindset) bool { return m.Tools.Allows(catalog.Browser) }) {
		return nil
	}
	if browser.Find() == "" {
		return []chat.Finding{{Subject: "browser", Fix: "the tool is not offered until google-chrome or chromium is on PATH"}}
	}
	return []chat.Finding{{Subject: "browser"}}
}

func (a *App) checkPrompts(context.Context) (findings []chat.Finding) {
	const subject = "skills and prompt files"
	roster := a.Settings().Roster
	for _, m := range roster.Mindsets {
		for _, problem := range roster.Prompt(m).Problems {
			if f := (chat.Finding{Subject: subject, Problem: problem, Fix: "edit or remove that file"}); !slices.Contains(findings, f) {
				findings = append(findings, f)
			}
		}
	}
	return chat.OrPassed(findings, subject)
}
