package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	api "github.com/google/go-github/v62/github"

	"justin/internal/lazy"
)

// Repo names a repository.
type Repo struct{ Owner, Name string }

func (r Repo) String() string { return r.Owner + "/" + r.Name }

var repoPattern = lazy.Regexp(`(?i)^(?:(?:[a-z]+://)?(?:[^@/]+@)?(?:www\.|ssh\.)?github\.com(?::\d+/|[:/]))?(\w[\w-]*)/([\w.-]+?)(?:\.git)?/?$`)

// ParseRepo reads owner/name, or a repository's address on github.com.
func ParseRepo(text string) (Repo, error) {
	match := repoPattern().FindStringSubmatch(strings.TrimSpace(text))
	if match == nil || strings.Trim(match[2], ".") == "" {
		return Repo{}, errors.New("name the repository as owner/name") // not quoted: an address may hold a token
	}
	return Repo{match[1], match[2]}, nil
}

// Grants lists repositories as owner/name or owner/*.
type Grants []string

// Validate names an entry that has neither form.
func (g Grants) Validate() error {
	for _, grant := range g {
		example := grant
		if owner, ok := strings.CutSuffix(grant, "/*"); ok {
			example = owner + "/any"
		}
		if repo, err := ParseRepo(example); err != nil || repo.String() != example {
			return fmt.Errorf("%q is neither owner/name nor owner/*", grant)
		}
	}
	return nil
}

// Find returns the repository that text names, if it is granted.
func (g Grants) Find(text string) (Repo, error) {
	repo, err := ParseRepo(text)
	if err != nil {
		return Repo{}, err
	}
	if !slices.ContainsFunc(g, func(grant string) bool {
		return strings.EqualFold(grant, repo.String()) || strings.EqualFold(grant, repo.Owner+"/*")
	}) {
		return Repo{}, fmt.Errorf("%s is not granted to this mindset, which has: %s", repo, strings.Join(g, ", "))
	}
	return repo, nil
}

func (c *Client) repository(ctx context.Context, repo Repo) (*api.Repository, error) {
	return one(ctx, func() (*api.Repository, *api.Response, error) {
		return c.api.Repositories.Get(ctx, repo.Owner, repo.Name)
	})
}

// IsPrivate reports whether only invited people can read a repository. One that
// a whole enterprise can read is not private.
func (c *Client) IsPrivate(ctx context.Context, repo Repo) (bool, error) {
	found, err := c.repository(ctx, repo)
	return found.GetPrivate() && found.GetVisibility() != "internal", err
}

// CreatePrivateRepo makes an empty private repository. With no owner, it belongs
// to the token's user.
func (c *Client) CreatePrivateRepo(ctx context.Context, repo Repo) (Repo, error) {
	organization := repo.Owner
	if organization != "" {
		user, err := one(ctx, func() (*api.User, *api.Response, error) { return c.api.Users.Get(ctx, "") })
		if err != nil {
			return Repo{}, err
		}
		if strings.EqualFold(user.GetLogin(), organization) {
			organization = ""
		}
	}
	made, err := one(ctx, func() (*api.Repository, *api.Response, error) {
		return c.api.Repositories.Create(ctx, organization, &api.Repository{Name: &repo.Name, Private: new(true)})
	})
	if err != nil {
		return Repo{}, err
	}
	if !made.GetPrivate() {
		return Repo{}, fmt.Errorf("GitHub made %s public; make it private there", made.GetFullName())
	}
	return ParseRepo(made.GetFullName())
}
