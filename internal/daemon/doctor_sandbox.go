package daemon

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"justin/internal/chat"
	"justin/internal/feature/shell"
	"justin/internal/sandbox"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/mindsets"
)

func (a *App) checkSandbox(ctx context.Context) []chat.Finding {
	findings := []chat.Finding{a.checkProof()}
	for _, m := range a.Settings().Roster.Mindsets {
		if m.Tools.Allows(catalog.Exec) {
			findings = append(findings, a.checkCommands(ctx, m))
			findings = append(findings, a.checkAllowlist(m)...)
		}
	}
	return findings
}

// checkProof counts a failed proof as a problem unless the owner has chosen another way for every mindset.
func (a *App) checkProof() chat.Finding {
	failure := a.proveSandbox()
	if failure == nil {
		return chat.Finding{Subject: strings.Join(append([]string{"sandbox"}, sandbox.Limits()...), "; ")}
	}
	fellBack := func(m mindsets.Mindset) bool {
		s := a.shellSettings(m)
		return m.Tools.Allows(catalog.Exec) && s.Effective() == shell.Ask && s.Mode != shell.Ask
	}
	if !slices.ContainsFunc(a.Settings().Roster.Mindsets, fellBack) {
		return chat.Finding{Subject: "no sandbox, and no mindset asks for one: " + failure.Problem}
	}
	return chat.Finding{Subject: "sandbox", Problem: failure.Problem + ", so commands wait for approval",
		Fix: failure.Fix + ". To do without it, set exec.mode: ask, or exec.via with mode: sandbox"}
}

func (a *App) checkCommands(ctx context.Context, m mindsets.Mindset) chat.Finding {
	s := a.shellSettings(m)
	finding := chat.Finding{Subject: fmt.Sprintf("commands of %s: %s", m.ID, s.Effective())}
	switch {
	case len(s.Via) > 0:
		finding.Subject += ", through " + s.Via[0]
		if err := tryCommand(ctx, sandbox.Spec{Dir: m.Workspace.Dir(), Env: s.Env, Via: s.Via}); err != nil {
			finding.Problem = fmt.Sprint("a command does not start through its exec.via: ", err)
			finding.Fix = "see that the prefix, followed by sh, starts a shell and asks no question"
		}
	case s.Effective() == shell.Sandbox:
		spec := a.confinedShell(&tools.Scope{Journal: a.Journal, Roster: a.Settings().Roster, Mindset: m})
		if spec == nil {
			finding.Problem, finding.Fix = "its sandbox cannot be worked out", "see the log"
			break
		}
		if err := tryCommand(ctx, *spec); err != nil {
			finding.Problem = fmt.Sprint("a command does not start in its sandbox: ", err)
			finding.Fix = "see that its workspace and state/homes can be written, and that its exec limits are not too low"
		}
	}
	return finding
}

func (a *App) checkAllowlist(m mindsets.Mindset) (findings []chat.Finding) {
	for _, program := range a.Config().Mindset(m.ID).Programs {
		if !slices.Contains(shell.Allowable, program) {
			findings = append(findings, chat.Finding{
				Subject: fmt.Sprintf("exec.allow of %s", m.ID),
				Problem: fmt.Sprintf("%q is not known to be harmless with any arguments, so it is still asked about", program),
				Fix:     "remove it; these can be allowed: " + strings.Join(shell.Allowable, ", "),
			})
		}
	}
	return findings
}

// tryCommand runs a command that does nothing.
func tryCommand(ctx context.Context, spec sandbox.Spec) error {
	spec.Command = "true"
	result, err := sandbox.Run(ctx, spec)
	if err == nil && result.Code != 0 {
		return fmt.Errorf("exit %d: %s", result.Code, strings.TrimSpace(result.Output))
	}
	return err
}
