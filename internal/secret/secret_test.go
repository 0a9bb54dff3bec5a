package secret_test

import (
	"encoding/base64"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"testing"

	"justin/internal/secret"
)

const password = "hunter2/with space&more"

var (
	token = "ghp_" + strings.Repeat("Zq7", 12)
	key   = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + strings.Repeat("Zq7", 20) + "\nZq==\n-----END RSA PRIVATE KEY-----"
)

func knowing(values ...string) *secret.Redactor {
	r := new(secret.Redactor)
	r.Add(values...)
	return r
}

func TestSecretsAreHidden(t *testing.T) {
	r := knowing(password, "abcdefgh12", "gh12345678")
	for _, hidden := range []string{
		password, url.QueryEscape(password), url.PathEscape(password),
		base64.StdEncoding.EncodeToString([]byte(password)),
		"abcdefgh12345678", token, key, strings.ReplaceAll(key, "\n", `\n`),
	} {
		if got := r.Redact("a=" + hidden + "; b"); got != "a=[redacted]; b" {
			t.Errorf("%q became %q", hidden, got)
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		header := base64.StdEncoding.EncodeToString([]byte(user + password))
		if got := r.Redact(header); len(got) > len(secret.Mask)+10 {
			t.Errorf("basic authentication became %q", got)
		}
	}
}

func TestOrdinaryTextCostsNothing(t *testing.T) {
	r := knowing(password, "true", "")
	const text = "It is true that keys start with sk-ant- or ghp_, as in ask-ant-colony-optimisation-for-routing-tables."
	allocs := testing.AllocsPerRun(10, func() {
		if r.Redact(text) != text || r.RedactPartial(text) != text {
			t.Error("the text was changed")
		}
	})
	// The race detector makes a sync.Pool forget, and runs with -short.
	if allocs != 0 && !testing.Short() {
		t.Errorf("%v allocations", allocs)
	}
}

func TestAddKeepsEarlierValues(t *testing.T) {
	r := knowing("first-value")
	r.Add("second-value", "third-value")
	if got := r.Redact("first-value second-value third-value"); got != "[redacted] [redacted] [redacted]" {
		t.Error(got)
	}
}

func TestNilStillKnowsShapes(t *testing.T) {
	var r *secret.Redactor
	r.Add(password)
	if got := r.Redact(token); got != secret.Mask {
		t.Error(got)
	}
}

func TestAStreamNeverShowsPartOfASecret(t *testing.T) {
	r := knowing(password)
	text := "use " + password + " or " + token + " or\n" + key + "\nOK."
	for n := range len(text) {
		if got := r.RedactPartial(text[:n]); strings.Contains(got, "hu") || strings.Contains(got, "Z") {
			t.Fatalf("after %d bytes: %q", n, got)
		}
	}
	if got := r.RedactPartial(text); got != r.Redact(text) {
		t.Error(got)
	}
}

func TestLogsAreRedacted(t *testing.T) {
	var out strings.Builder
	log := slog.New(slog.NewJSONHandler(&out, &slog.HandlerOptions{ReplaceAttr: knowing(password).RedactAttr}))
	log.With("a", password).WithGroup("g").Info(password, "n", 3,
		"err", errors.New(password), "raw", []byte(password), slog.Group("h", "b", token))
	if got := out.String(); strings.Count(got, secret.Mask) != 5 || !strings.Contains(got, `"n":3`) {
		t.Error(got)
	}
}

func BenchmarkRedact(b *testing.B) {
	r := knowing(password, token, "another-secret-value")
	text := strings.Repeat("The blog is built, and the certificate renews in 80 days. ", 35)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		r.Redact(text)
	}
}
