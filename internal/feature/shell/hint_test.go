package shell

import (
	"testing"

	"justin/internal/sandbox"
)

func TestOnlyWhatTheSandboxCouldHaveRefusedGetsItsHint(t *testing.T) {
	for _, c := range []struct {
		code   int
		output string
		want   bool
	}{
		{1, "cat: /srv/notes: Permission denied", true},
		{126, "sh: 1: /srv/deploy.sh: Permission denied", true},
		{126, "sh: 1: ./deploy.sh: Permission denied", false},
		{126, "bash: line 1: ./scripts/deploy.sh: Permission denied", false},
		{128, "remote: Permission denied\nfatal: unable to access", false},
		{255, "git@host: Permission denied (publickey).", false},
		{1, "ERROR:  permission denied to create database", false},
		{0, "find: /root: Permission denied", false},
	} {
		if got := looksDenied(sandbox.Result{Code: c.code, Output: c.output}); got != c.want {
			t.Errorf("%q: got %v", c.output, got)
		}
	}
}
