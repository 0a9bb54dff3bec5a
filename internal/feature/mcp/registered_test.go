package mcp

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"justin/internal/test/loopback"
)

func TestLoginWithARegisteredClientAndAFixedPort(t *testing.T) {
	a := newAuthority(t)
	anyClient := a.Config.Handler
	a.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/o/new" || r.URL.Path == "/o/token" && r.FormValue("client_secret") != "SECRET-client" {
			http.Error(w, "only the registered client", http.StatusUnauthorized)
			return
		}
		anyClient.ServeHTTP(w, r)
	})
	free := httptest.NewServer(nil)
	free.Close()
	port := free.Listener.Addr().(*net.TCPAddr).Port
	pool := newPool(t, t.TempDir(), map[string]Server{
		"mail": {URL: a.URL + "/mcp", OAuth: true, ClientID: "client", ClientSecret: "SECRET-client", CallbackPort: port},
	})
	err := pool.Login(t.Context(), "mail", func(address string) {
		if back := must(url.Parse(address)).Query().Get("redirect_uri"); back != fmt.Sprintf("http://127.0.0.1:%d/callback", port) {
			t.Errorf("the browser is sent back to %s", back)
		}
		response, err := loopback.Client().Get(address)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	})
	if err != nil {
		t.Fatal(err)
	}
	a.revoke(&a.access)
	must(call(t, ready(t, pool, "mail"), "mail__echo", ""))
}
