package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"justin/internal/model/modeltest"
	"justin/internal/test/prereq"
)

func TestAPasswordGrantedForASiteReachesItAndNoCommand(t *testing.T) {
	t.Parallel()
	const password = "correct-horse-battery"
	if !isolateChromium(t) {
		return
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<html><input type=password oninput="document.body.append('Right: ' + (value == '`+password+`'))">`)
	}))
	defer site.Close()
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		ref := 0
		if found := regexp.MustCompile(`\[(\d+)\] textbox`).FindStringSubmatch(strings.Join(r.Results(), "")); found != nil {
			ref, _ = strconv.Atoi(found[1])
		}
		return doing(askFor("login", "SHOP@"+site.URL+"/login"), modeltest.Use("browser", modeltest.Args{"action": "open", "text": site.URL}),
			modeltest.Use("browser", modeltest.Args{"action": "type", "ref": ref, "secret": "SHOP"}),
			shellCall(`echo "[$SHOP]"; ls "$HOME/../../browser/sysadmin/profile"`))(r)
	})
	post := p.ticketFor(threeMindsets)
	p.discord.AwaitMessage(post, "justin grant sysadmin --env SHOP --site "+site.URL+"\n")
	p.do("grant", "sysadmin", "--net", strings.TrimPrefix(site.URL, "http://"))
	p.do("grant", "sysadmin", "--env", "SHOP="+password, "--site", site.URL)

	results := p.finished(post).Results()
	for i, want := range []string{"Granted, from now on: SHOP@" + site.URL, "textbox", "Right: true", "[]\n"} {
		wantIn(t, results[i], want)
	}
	wantIn(t, results[3], "Permission denied")
}

// isolateChromium runs a test again in a network of its own, and reports whether this is that run.
func isolateChromium(t *testing.T) bool {
	const isolated = "JUSTIN_TEST_ISOLATED"
	prereq.Programs(t, "chromium", "ip")
	if os.Getenv(isolated) == "" { // Chromium gets a network that has only loopback
		needSandbox(t)
		again := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$")
		again.Env, again.SysProcAttr = append(os.Environ(), isolated+"=1"), &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
		output, err := again.CombinedOutput()
		if prereq.Check(t, again.Process != nil, err); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
		return false
	}
	if err := exec.Command("ip", "link", "set", "lo", "up").Run(); err != nil {
		t.Fatal(err)
	}
	return true
}
