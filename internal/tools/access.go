package tools

import (
	"context"
	"errors"
	"fmt"

	"justin/internal/sandbox/network"
	"justin/internal/turn"
	"justin/workspaces"
)

// RequestAccess is the tool with which a mindset asks the owner for a grant.
const RequestAccess = "request_access"

// MayRequest reports whether the turn has [RequestAccess]. A team member's agent can be granted nothing.
func (s *Scope) MayRequest() bool {
	return s.Mindset.Member == 0 && s.Mindset.Tools.Allows(RequestAccess)
}

// Remedy tells the model how to come by a kind of grant.
func (s *Scope) Remedy(kind string) string {
	if !s.MayRequest() {
		return "If you need it, say so"
	}
	return fmt.Sprintf("If you need it, use %s (kind %s)", RequestAccess, kind)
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
