// Package radicale runs the real Radicale for a test, on loopback, with one calendar.
package radicale

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"justin/internal/test/loopback"
	"justin/internal/test/prereq"
)

// The only login.
const (
	User     = "owner@example.com"
	Password = "calendar-password"
)

// Server is a running Radicale.
type Server struct {
	URL string
	t   testing.TB
}

// Start starts a server that ends with the test.
func Start(t testing.TB) Server {
	const python = "/usr/bin/python3"
	_, err := os.Stat("/usr/lib/python3/dist-packages/radicale")
	prereq.Check(t, err == nil, "python3-radicale is not installed")
	dir := t.TempDir()
	users := filepath.Join(dir, "users")
	cmd := exec.CommandContext(t.Context(), python, "-m", "radicale", "--config=", "--hosts=127.0.0.1:0", "--logging-level=info",
		"--storage-filesystem-folder="+dir, "--auth-type=htpasswd", "--auth-htpasswd-encryption=plain", "--auth-htpasswd-filename="+users)
	log, err := cmd.StderrPipe()
	if err == nil {
		err = os.WriteFile(users, []byte(User+":"+Password), 0o600)
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	listening := regexp.MustCompile(`Listening on .*:(\d+)`)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if port := listening.FindStringSubmatch(lines.Text()); port != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			s := Server{"http://127.0.0.1:" + port[1], t}
			s.Do("MKCALENDAR", "", "")
			return s
		}
	}
	t.Fatal("Radicale did not start")
	return Server{}
}

// Do acts on a file of the calendar, or on all of it, as another program would.
func (s Server) Do(method, file, body string) string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+"/"+User+"/diary/"+file, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	request.SetBasicAuth(User, Password)
	response, err := loopback.Client().Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		s.t.Fatalf("%s: %s %s %v", method, response.Status, answer, err)
	}
	return string(answer)
}
