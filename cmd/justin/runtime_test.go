package main

import (
	"io"
	"net/http/cookiejar"
	"strings"
	"testing"

	"justin/internal/model/modeltest"
	"justin/internal/test/loopback"
)

func TestInitTakesASubscriptionInPlaceOfAKey(t *testing.T) {
	t.Parallel()
	p := newProgram(t, modeltest.Sequence(modeltest.Say("OK")))
	delete(p.env, "ANTHROPIC_API_KEY")
	for _, typed := range []string{"claude\n", ""} {
		cmd := p.command("init")
		cmd.Stdin = strings.NewReader(typed)
		printed, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatal(err, string(printed))
		}
		wantIn(t, string(printed), "justin runtime login main")
	}
	wantIn(t, p.read("justin.yaml"), "runtime: claude")
}

func TestTheTerminalAndTheBoardBothNameAMindsetsRuntime(t *testing.T) {
	t.Parallel()
	p := newProgram(t, modeltest.Sequence(modeltest.Say("OK")))
	p.write("justin.yaml", "agents: {list: [{id: main}, {id: coder, runtime: claude}]}\n")
	p.start()
	wantIn(t, p.do("mindset", "list"), "runtime/claude")

	link, _ := p.boardLink(1)
	browser := loopback.Client()
	browser.Jar, _ = cookiejar.New(nil)
	home, err := browser.Get(link)
	p.must(err)
	p.must(home.Body.Close())
	profile, err := browser.Get(home.Request.URL.JoinPath("../../mindsets/coder").String())
	p.must(err)
	defer profile.Body.Close()
	page, err := io.ReadAll(profile.Body)
	p.must(err)
	wantIn(t, string(page), "runtime/claude")
}
