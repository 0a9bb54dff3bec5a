package tools

import (
	"context"
	"errors"
	"fmt"

	"justin/internal/sandbox/network"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/workspaces"
)

// MayRequest reports whether the turn has [catalog.RequestAccess]. A team member's agent can be granted nothing.
func (s *Scope) MayRequest() bool {
	return s.Mindset.Member == 0 && s.Mindset.Tools.Allows(catalog.RequestAccess)
}

// Remedy tells the model how to come by a kind of grant.
func (s *Scope) Remedy(kind string) string {
	if !s.MayRequest() {
		return "If you need it, say so"
	}
	return fmt.Sprintf("If you need it, use %s (kind %s)", catalog.RequestAccess.Name, kind)
}

// WithRemedy adds [Scope.Remedy] to those of a tool's errors that a grant would mend.
func (s *Scope) WithRemedy(tool turn.Tool, kind string) turn.Tool {
	run := tool.Run
	tool.Run = func(ctx context.Context, call turn.Call) (turn.Result, error) {
		result, err := run(ctx, call)
		if errors.Is(err, workspaces.ErrOutside) || errors.Is(err, workspaces.ErrReadOnly) || errors.As(err, new(network.DeniedError)) {
			err = fmt.Errorf("%w. %s", err, s.Remedy(kind))
		}
		return result, err
	}
	return tool
}
