package shell

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/sandbox"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/mindsets"
)

// Check tries each mindset's way of running commands. Failure is why this machine has no sandbox, or nil.
func (s *Shell) Check(ctx context.Context, roster *mindsets.Roster, failure *sandbox.Failure) (findings []chat.Finding) {
	var fellBack bool
	for _, m := range roster.Mindsets {
		if m.Tools.Allows(catalog.Exec) {
			own := s.settings(m)
			fellBack = fellBack || own.Effective() == Ask && own.Mode != Ask
			findings = append(findings, own.checkCommands(ctx, &tools.Scope{Journal: s.journal, Roster: roster, Mindset: m}))
			findings = append(findings, own.checkAllowlist(m.ID)...)
		}
	}
	return slices.Insert(findings, 0, checkSelfTest(failure, fellBack))
}

// checkSelfTest counts a failed self-test as a problem unless the owner has chosen another way for every mindset.
func checkSelfTest(failure *sandbox.Failure, fellBack bool) chat.Finding {
	if failure == nil {
		return chat.Finding{Subject: strings.Join(append([]string{"sandbox"}, sandbox.Limits()...), "; ")}
	}
	if !fellBack {
		return chat.Finding{Subject: "no sandbox, and no mindset asks for one: " + failure.Problem}
	}
	return chat.Finding{Subject: "sandbox", Problem: failure.Problem + ", so commands wait for approval",
		Fix: failure.Fix + ". To do without it, set exec.mode: ask, or exec.via with mode: sandbox"}
}

func (s Settings) checkCommands(ctx context.Context, scope *tools.Scope) chat.Finding {
	m := scope.Mindset
	finding := chat.Finding{Subject: fmt.Sprintf("commands of %s: %s", m.ID, s.Effective())}
	switch {
	case len(s.Via) > 0:
		finding.Subject += ", through " + s.Via[0]
		if err := tryCommand(ctx, sandbox.Spec{Dir: m.Workspace.Dir(), Env: s.Env, Via: s.Via}); err != nil {
			finding.Problem = fmt.Sprint("a command does not start through its exec.via: ", err)
			finding.Fix = "see that the prefix, followed by sh, starts a shell and asks no question"
		}
	case s.Effective() == Sandbox:
		spec, err := s.Confined(scope)
		if err == nil {
			err = tryCommand(ctx, spec)
		}
		if err != nil {
			finding.Problem = fmt.Sprint("a command does not start in its sandbox: ", err)
			finding.Fix = "see that its workspace and state/homes can be written, and that its exec limits are not too low"
		}
	}
	return finding
}

func (s Settings) checkAllowlist(id journal.MindsetID) (findings []chat.Finding) {
	for _, program := range s.Allowlist.Programs() {
		if !slices.Contains(Allowable, program) {
			findings = append(findings, chat.Finding{
				Subject: fmt.Sprintf("exec.allow of %s", id),
				Problem: fmt.Sprintf("%q is not known to be harmless with any arguments, so it is still asked about", program),
				Fix:     "remove it; these can be allowed: " + strings.Join(Allowable, ", "),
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
