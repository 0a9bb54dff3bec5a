package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"justin/internal/test/radicale"
)

func addCalendar(t *testing.T, p *program, secret, want string, args ...string) {
	t.Helper()
	add := p.command(append([]string{"calendar", "add"}, args...)...)
	add.Stdin = strings.NewReader(secret + "\n")
	printed, _ := add.CombinedOutput()
	wantIn(t, string(printed), want)
}

// withCalendar gives PA a calendar with `justin calendar add`.
func withCalendar(t *testing.T, p *program) radicale.Server {
	t.Helper()
	server := radicale.Start(t)
	addCalendar(t, p, "mistyped", "401", "home", "--caldav", server.URL, "--user", radicale.User)
	addCalendar(t, p, radicale.Password, "pa now has home-diary", "home", "--caldav", server.URL, "--user", radicale.User)
	if strings.Contains(p.read(".env"), "mistyped") || strings.Contains(p.read("justin.yaml"), radicale.Password) {
		t.Fatal("a password is where it should not be")
	}
	return server
}

func TestACalendarsAddressIsASecretAndOnlyItsMindsetHasTheTool(t *testing.T) {
	t.Parallel()
	feed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "BEGIN:VCALENDAR\nEND:VCALENDAR\n") }))
	defer feed.Close()
	p := newProgram(t, doing())
	p.write("justin.yaml", threeMindsets)
	addCalendar(t, p, feed.URL+"/private-key", "sysadmin now has work", "work", "--for", "sysadmin")
	wantIn(t, p.read(".env"), "private-key")
	wantIn(t, p.do("prompt", "sysadmin", "--sizes"), "calendar")
	if strings.Contains(p.read("justin.yaml"), "private-key") || strings.Contains(p.do("prompt", "main", "--sizes"), "calendar") {
		t.Error("the address or the tool is where it should not be")
	}
}
