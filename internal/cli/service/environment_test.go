package service

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestWhatAServiceGetsOfTheShell(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	got := Carry([]string{"HOME=/home/me", "PATH=/bin", "NAME=pc", "EDITOR=vi", "OPENAI_API_KEY=one", "XAI_API_KEY=two", "GITHUB_TOKEN=same",
		"DB=postgres://me:pw@db", "PROJECTS=" + folder, "NPM_TOKEN=three", "https_proxy=http://me:pw@proxy"},
		map[string]string{"XAI_API_KEY": "old", "GITHUB_TOKEN": "same"},
		"# Write \"${NAME}\".\ngrants: {env: [DB], folders: [\"${PROJECTS}\", \"${HOME}/src\"]}")
	want := Environment{
		Plain:     map[string]string{"PATH": "/bin", "PROJECTS": folder},
		Secret:    map[string]string{"OPENAI_API_KEY": "one", "DB": "postgres://me:pw@db"},
		differing: []string{"XAI_API_KEY"},
		left:      []string{"NPM_TOKEN", "https_proxy"},
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(Environment{})); diff != "" {
		t.Error(diff)
	}
}
