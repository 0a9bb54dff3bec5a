package git

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// fetched is where a remote's branches are kept, apart from a person's own remotes.
const fetched = "refs/justin/fetched/"

// Remote is another repository.
type Remote struct {
	URL         string
	GitHubToken string // sent to https://github.com/ only
	web         string // where anyone might be able to read it
}

// ParseRemote accepts an https or ssh URL, host:path, or a local path.
func ParseRemote(address, gitHubToken string) (Remote, error) {
	remote := Remote{URL: strings.TrimSpace(address), GitHubToken: gitHubToken}
	location := remote.URL
	if host, path, ok := strings.Cut(location, ":"); !ok || strings.Contains(host, "/") {
		var err error
		if remote.URL, err = filepath.Abs(location); location == "" {
			err = errors.New("the remote is empty; give a git URL or a path")
		}
		return remote, err
	} else if !strings.HasPrefix(path, "//") && !strings.HasPrefix(path, ":") {
		location = "ssh://" + host + "/" + path
	}
	u, err := url.Parse(location)
	if err != nil || strings.HasPrefix(remote.URL, "-") || !slices.Contains([]string{"https", "http", "ssh", "file"}, u.Scheme) {
		return Remote{}, errors.New("the remote must be an https or ssh URL, or a path")
	}
	_, hasPassword := u.User.Password()
	isWeb := strings.HasPrefix(u.Scheme, "http")
	switch host := strings.TrimPrefix(strings.ToLower(u.Hostname()), "ssh."); {
	case hasPassword || isWeb && u.User != nil:
		return Remote{}, errors.New("the remote's URL holds a login, which would be saved in the clear; " +
			"take it out, and use a GitHub token, a git credential helper or ssh")
	case isWeb:
		remote.web = remote.URL
	case slices.Contains([]string{"github.com", "gitlab.com", "codeberg.org", "bitbucket.org"}, host):
		remote.web = "https://" + host + "/" + strings.TrimLeft(u.Path, "/")
	}
	return remote, nil
}

// inherited returns the process's variables whose names keep accepts.
func inherited(keep func(name string) bool) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !keep(strings.ToUpper(name))
	})
}

// runRemote runs a command with the user's credential helpers, proxy and ssh keys.
func (r Repo) runRemote(ctx context.Context, remote Remote, args ...string) error {
	env := inherited(func(name string) bool {
		return !strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "GIT_SS") || // GIT_SSH and GIT_SSL
			name == "GIT_CONFIG_GLOBAL" || name == "GIT_CONFIG_NOSYSTEM"
	})
	env = append(env, "GIT_DIR="+r.Dir, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0")
	if remote.GitHubToken != "" {
		login := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + remote.GitHubToken))
		env = append(env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.https://github.com/.extraHeader",
			"GIT_CONFIG_VALUE_0=Authorization: Basic "+login)
	}
	return r.execTethered(ctx, env, args...)
}

// IsPublic reports whether the remote can be read over the web with no login.
// Only a clear refusal counts as private; an outage is an error.
func (r Repo) IsPublic(ctx context.Context, remote Remote) (bool, error) {
	if remote.web == "" {
		return false, nil
	}
	network := inherited(func(name string) bool {
		return strings.HasSuffix(name, "_PROXY") || strings.HasPrefix(name, "GIT_SSL_CA") || strings.HasPrefix(name, "SSL_CERT_")
	})
	// HOME is where a .netrc would be found. The repository's own configuration
	// is left out too, as it may name a credential helper.
	err := r.execTethered(ctx, isolated(append(network, "HOME="+r.Dir, "GIT_DIR="+os.DevNull)...), "ls-remote", "--", remote.web, "HEAD")
	if err == nil {
		return true, nil
	}
	for _, refusal := range []string{"could not read Username", "Authentication failed", "' not found", "error: 403"} {
		if strings.Contains(err.Error(), refusal) {
			return false, nil
		}
	}
	return false, err
}

// Fetch gets the remote's branches and returns their tips by name.
func (r Repo) Fetch(ctx context.Context, remote Remote) (map[string]Hash, error) {
	err := r.runRemote(ctx, remote, "fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules",
		"--", remote.URL, "+refs/heads/*:"+fetched+"*")
	if err != nil {
		return nil, err
	}
	out, err := r.run(ctx, nil, "for-each-ref", "--format=%(objectname) %(refname)", fetched)
	tips := map[string]Hash{}
	for line := range strings.Lines(out) {
		hash, branch, _ := strings.Cut(strings.TrimSpace(line), " "+fetched)
		tips[branch] = Hash(hash)
	}
	return tips, err
}

// Update is a branch to set on a remote.
type Update struct {
	Branch  string
	To      Hash
	Replace bool // even if its history is then lost
}

// Push sends the updates and nothing else.
func (r Repo) Push(ctx context.Context, remote Remote, updates []Update) error {
	if len(updates) == 0 {
		return nil
	}
	args := []string{"push", "--quiet", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no", "--", remote.URL}
	for _, u := range updates {
		refspec := fmt.Sprintf("%s:refs/heads/%s", u.To, u.Branch)
		if u.Replace {
			refspec = "+" + refspec
		}
		args = append(args, refspec)
	}
	return r.runRemote(ctx, remote, args...)
}

// CommitOn makes a commit on no branch, after parent if there is one. If that
// would change nothing, it returns parent.
func (r Repo) CommitOn(ctx context.Context, parent Hash, c Commit) (Hash, error) {
	const ref = "refs/justin/detached"
	stream, err := r.stream(ctx, ref, parent, c)
	if stream == nil {
		return parent, err
	}
	if _, err := r.run(ctx, stream, "fast-import", "--quiet", "--done", "--force"); err != nil {
		return "", err
	}
	return r.Resolve(ctx, ref)
}

// Keep holds on to a commit and its history, in this repository only.
func (r Repo) Keep(ctx context.Context, commit Hash) (ref string, err error) {
	ref = "refs/justin/kept/" + string(commit)
	_, err = r.run(ctx, nil, "update-ref", ref, string(commit))
	return ref, err
}
