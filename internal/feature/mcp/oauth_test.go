package mcp

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"justin/internal/test/loopback"
)

// authority is an MCP server and its authorization server. Each refresh token works once.
type authority struct {
	*httptest.Server
	mu                         sync.Mutex
	challenge, access, refresh string
	issued                     int
}

func newAuthority(t *testing.T) *authority {
	mux := http.NewServeMux()
	a := &authority{Server: httptest.NewServer(mux)}
	t.Cleanup(a.Close)
	handle := func(pattern string, answer func(r *http.Request) (int, string)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			a.mu.Lock()
			defer a.mu.Unlock()
			status, body := answer(r)
			w.Header().Set("Content-Type", "application/json")
			if status == http.StatusFound {
				w.Header().Set("Location", body)
			}
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		})
	}
	handle("/.well-known/oauth-protected-resource/mcp", func(*http.Request) (int, string) {
		return http.StatusOK, fmt.Sprintf(`{"resource":"%[1]s/mcp","authorization_servers":[%[1]q]}`, a.URL)
	})
	handle("/.well-known/oauth-authorization-server", func(*http.Request) (int, string) {
		return http.StatusOK, fmt.Sprintf(`{"issuer":%[1]q,"authorization_endpoint":"%[1]s/o/ask","token_endpoint":"%[1]s/o/token",
			"registration_endpoint":"%[1]s/o/new","code_challenge_methods_supported":["S256"]}`, a.URL)
	})
	handle("/o/new", func(*http.Request) (int, string) {
		return http.StatusCreated, `{"client_id":"client","token_endpoint_auth_method":"none"}`
	})
	handle("/o/ask", func(r *http.Request) (int, string) {
		a.challenge = r.FormValue("code_challenge")
		return http.StatusFound, r.FormValue("redirect_uri") + "?code=code&state=" + r.FormValue("state")
	})
	handle("/o/token", func(r *http.Request) (int, string) {
		proven := r.FormValue("code") == "code" && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == a.challenge
		if r.FormValue("client_id") != "client" || !proven && r.FormValue("refresh_token") != a.refresh {
			return http.StatusBadRequest, `{"error":"invalid_grant"}`
		}
		a.issued++
		a.access, a.refresh = fmt.Sprint("SECRET-access", a.issued), fmt.Sprint("SECRET-refresh", a.issued)
		return http.StatusOK, fmt.Sprintf(`{"access_token":%q,"refresh_token":%q,"token_type":"Bearer","expires_in":3600}`, a.access, a.refresh)
	})
	tools := handlerFor(fakeServer())
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		a.mu.Lock()
		want := "Bearer " + a.access
		a.mu.Unlock()
		if r.Header.Get("Authorization") != want {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		tools.ServeHTTP(w, r)
	})
	return a
}

func (a *authority) revoke(tokens ...*string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, token := range tokens {
		*token = "revoked"
	}
}

func TestLoginThenRefresh(t *testing.T) {
	a, dir := newAuthority(t), t.TempDir()
	servers := map[string]Server{"mail": {URL: a.URL + "/mcp", OAuth: true}}
	cli := newPool(t, dir, servers)
	wantError(t, cli.Status(t.Context())[0].Err, "justin mcp login mail")

	err := cli.Login(t.Context(), "mail", func(address string) {
		stray := must(url.Parse(address)).Query().Get("redirect_uri") + "?code=forged&state=wrong"
		for _, page := range []string{stray, address} {
			response, err := loopback.Client().Get(page)
			if err != nil {
				t.Fatal(err)
			}
			response.Body.Close()
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	if mode := must(os.Stat(dir + "/mail.token.json")).Mode(); mode != 0o600 {
		t.Errorf("the token file has mode %v", mode)
	}

	set := ready(t, newPool(t, dir, servers), "mail")
	for range 2 {
		a.revoke(&a.access)
		var threads sync.WaitGroup
		for range 8 {
			threads.Go(func() { must(call(t, set, "mail__echo", "")) })
		}
		threads.Wait()
	}
	if a.issued != 3 {
		t.Errorf("a login and two refreshes issued %d tokens", a.issued)
	}

	elsewhere := newPool(t, dir, map[string]Server{"mail": {URL: a.URL + "/other", OAuth: true}})
	wantError(t, elsewhere.Status(t.Context())[0].Err, "justin mcp login mail")

	a.revoke(&a.access, &a.refresh)
	_, err = call(t, set, "mail__echo", "")
	wantError(t, err, "justin mcp login mail")
}
