package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/model"
	"justin/internal/model/providers"
	"justin/mindsets"
)

const checkPatience = 45 * time.Second

// check is one thing to examine.
type check struct {
	subject string
	run     func(context.Context) []chat.Finding
}

// runChecks runs them all at once, and returns their findings in order.
func runChecks(ctx context.Context, checks []check) []chat.Finding {
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	found := make([][]chat.Finding, len(checks))
	var running sync.WaitGroup
	for i, c := range checks {
		running.Go(func() {
			findings, err := abandoning(ctx, func() ([]chat.Finding, error) { return c.run(ctx), nil })
			if err != nil {
				findings = []chat.Finding{{Subject: c.subject, Problem: fmt.Sprint("no answer within ", checkPatience),
					Fix: "check the network, and try again"}}
			}
			found[i] = findings
		})
	}
	running.Wait()
	return slices.Concat(found...)
}

func (a *app) checks(ctx context.Context) []check {
	checks := append(modelChecks(ctx, a.catalog.Load(), a.config.Load().Mindsets...), a.accountChecks("")...)
	checks = append(checks, check{"bindings", a.checkBindings}, check{"skills and prompt files", a.checkPrompts})
	for _, p := range a.parts {
		if p.check != nil {
			checks = append(checks, check{"tools", p.check})
		}
	}
	return checks
}

// modelChecks has one check for each model that the mindsets may call.
func modelChecks(ctx context.Context, catalog *providers.Catalog, of ...config.Mindset) (checks []check) {
	usual := sync.OnceValues(func() (model.Ref, error) { return catalog.Default(ctx) })
	var refs []model.Ref
	for _, m := range of {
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
				return []chat.Finding{finding(subject, err, "`justin init` asks for a key, and checks it")}
			}
			f := finding(subject, catalog.Check(ctx, ref), "")
			// A model's error names it, and goes on to say what to do.
			f.Problem, f.Fix, _ = strings.Cut(strings.TrimPrefix(f.Problem, string(ref)+" "), ". ")
			return []chat.Finding{f}
		}})
	}
	return checks
}

// accountChecks has one check for each account of a service, or of any.
func (a *app) accountChecks(service chat.Service) (checks []check) {
	for _, st := range a.Accounts.States() {
		checker, ok := st.Adapter.(chat.Checker)
		if !ok || service != "" && st.Account.Service != service {
			continue
		}
		checks = append(checks, check{st.Account.String(), func(ctx context.Context) []chat.Finding {
			findings := checker.Check(ctx, a.Intake.Layout(st.Account))
			for i := range findings {
				findings[i].Subject = st.Account.String() + " " + findings[i].Subject
			}
			return findings
		}})
	}
	return checks
}

// checkBindings looks for those that can never match. Whether their channels exist is the accounts' to say.
func (a *app) checkBindings(context.Context) (findings []chat.Finding) {
	cfg := a.config.Load()
	for _, b := range cfg.Bindings {
		binding := mindsets.Binding{Service: b.Service, Account: b.Account}
		if !slices.ContainsFunc(cfg.Accounts, func(account config.Account) bool { return binding.Covers(account.Account) }) {
			where := strings.TrimSuffix(chat.Account{Service: b.Service, ID: b.Account}.String(), "/")
			findings = append(findings, chat.Finding{Subject: "bindings",
				Problem: fmt.Sprintf("%s is bound to %s, which is off or has no login", b.Mindset, where),
				Fix:     fmt.Sprintf("set it up under channels.%s in %s, or remove the binding", b.Service, config.File)})
		}
	}
	return orPassed(findings, "bindings")
}

func (a *app) checkPrompts(context.Context) (findings []chat.Finding) {
	const subject = "skills and prompt files"
	roster := a.Settings().Roster
	for _, m := range roster.Mindsets {
		for _, problem := range roster.Prompt(m).Problems {
			if f := (chat.Finding{Subject: subject, Problem: problem, Fix: "edit or remove that file"}); !slices.Contains(findings, f) {
				findings = append(findings, f)
			}
		}
	}
	return orPassed(findings, subject)
}

func finding(subject string, err error, fix string) chat.Finding {
	if err == nil {
		return chat.Finding{Subject: subject}
	}
	return chat.Finding{Subject: subject, Problem: err.Error(), Fix: fix}
}

func orPassed(findings []chat.Finding, subject string) []chat.Finding {
	if len(findings) == 0 {
		return []chat.Finding{{Subject: subject}}
	}
	return findings
}
