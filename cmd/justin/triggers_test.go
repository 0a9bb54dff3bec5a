package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"justin/internal/chat/discord/discordtest"
	"justin/internal/config"
	"justin/internal/model/modeltest"
	"justin/internal/sandbox/network"
	"justin/internal/test/loopback"
	"justin/internal/test/prereq"
)

func (p *program) addTrigger(name string) (added config.NewTrigger) {
	p.t.Helper()
	p.must(json.Unmarshal([]byte(p.do("trigger", "add", name, "--mindset", "sysadmin", "--json")), &added))
	return added
}

// postStatus returns 0 if nothing listens.
func (p *program) postStatus(url, token, body string) int {
	request, err := http.NewRequestWithContext(p.t.Context(), http.MethodPost, url, strings.NewReader(body))
	p.must(err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := loopback.Client().Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestAlertmanagerOpensATicketWhichSysadminMendsAndCloses(t *testing.T) {
	t.Parallel()
	needSandbox(t, "curl")
	prereq.Programs(t, "prometheus-alertmanager")
	var mended atomic.Bool
	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { mended.Store(true) }))
	t.Cleanup(service.Close)
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		if r.Asked("Resolved, says the trigger") {
			return r.Step(modeltest.Use("ticket_update", modeltest.Args{"status": "done"}), modeltest.Say("All clear."))
		}
		return r.Step(shellCall("curl -fsS -X POST "+service.URL+"/restart"), modeltest.Say("Restarted."))
	})
	p.write(config.File, threeMindsets+"gateway: {triggers: {port: "+p.reservePort()+"}}\n")
	p.do("grant", "sysadmin", "--net", service.Listener.Addr().String())
	p.start()
	trigger := p.addTrigger("alerts")

	p.write("../alertmanager.yml", fmt.Sprintf(`route: {receiver: justin, group_by: [alertname], group_wait: 0s, group_interval: 1s, repeat_interval: 1s}
receivers:
  - name: justin
    webhook_configs: [{url: %q, http_config: {authorization: {credentials: %q}}}]
`, trigger.URL, trigger.Secret))
	address := "127.0.0.1:" + p.reservePort()
	manager := exec.CommandContext(t.Context(), "prometheus-alertmanager", "--web.listen-address="+address, "--cluster.listen-address=",
		"--config.file="+filepath.Join(p.home, "../alertmanager.yml"), "--storage.path="+t.TempDir())
	manager.Env, manager.Stderr = []string{}, &p.output
	p.must(manager.Start())
	t.Cleanup(func() { _ = manager.Wait() }) // the test's end has killed it
	began := time.Now().Add(-time.Minute)
	report := func(ends time.Time) {
		alert := fmt.Sprintf(`[{"labels": {"alertname": "SiteDown"}, "annotations": {"summary": "the blog does not answer"}, "startsAt": %q, "endsAt": %q}]`,
			began.Format(time.RFC3339), ends.Format(time.RFC3339))
		p.eventually("Alertmanager to take the alert", func() bool { return p.postStatus("http://"+address+"/api/v2/alerts", "", alert) == http.StatusOK })
	}

	report(time.Now().Add(time.Hour))
	p.eventually("the mend", func() bool { return mended.Load() && strings.Contains(p.discord.String(), "needs you") })
	report(time.Now().Add(-time.Second))
	p.eventually("the ticket to close", func() bool { return strings.Contains(p.do("tickets", "1", "--json"), `"status": "done"`) })
	wantIn(t, p.do("tickets", "1"), "SiteDown: the blog does not answer", "trigger alerts", "All clear.")
	if _, code := p.try("tickets", "2"); code == 0 {
		t.Error("there is a second ticket")
	}
	neverShown(p, trigger.Secret)
}

func TestTriggersMoveFromTheBoardsPortToTheirOwn(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(modeltest.Request) modeltest.Reply { return modeltest.Say("Seen.") })
	p.env["JUSTIN_PORT"] = p.reservePort()
	p.write(config.File, threeMindsets)
	trigger := p.addTrigger("CI-runs")
	for _, bad := range [][2]string{{"ci-runs", "main"}, {"a.b", "main"}, {"other", "nobody"}} {
		if printed, code := p.try("trigger", "add", bad[0], "--mindset", bad[1]); code == 0 || strings.Count(p.read(config.EnvFile), "=") != 1 {
			t.Errorf("%v: %s", bad, printed)
		}
	}
	p.start()
	p.eventually("the board to take it", func() bool { return p.postStatus(trigger.URL, trigger.Secret, "one") == http.StatusAccepted })

	port := p.reservePort()
	own := "http://127.0.0.1:" + port
	p.write(config.File, p.read(config.File)+"gateway: {triggers: {port: "+port+"}}\n")
	p.eventually("its own port to take it", func() bool { return p.postStatus(own+"/hooks/ci-runs", trigger.Secret, "two") == http.StatusAccepted })
	if old, board := p.postStatus(trigger.URL, trigger.Secret, "three"), p.postStatus(own+"/healthz", trigger.Secret, ""); old != 404 || board != 401 {
		t.Errorf("the old address gives %d, and the board's path on the new one %d", old, board)
	}
	cfg, err := config.Load(p.home, nil)
	p.must(err)
	isOwn := func(place network.Place) bool { return strconv.Itoa(int(place.Port)) == port }
	if rule := cfg.Grants(); !slices.ContainsFunc(rule.Closed, isOwn) || !slices.ContainsFunc(rule.Reserved, isOwn) {
		t.Errorf("commands can take or reach the port: %+v", rule)
	}
}

func TestOnlyANamedDiscordWebhookOpensTickets(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(modeltest.Request) modeltest.Reply { return modeltest.Say("Seen.") })
	named, other := p.discord.AddUser("uptime"), p.discord.AddUser("uptime")
	p.write(config.File, threeMindsets+"triggers: {uptime: {mindset: sysadmin, discordWebhook: "+named.ID+"}}\n")
	p.start()
	post := func(from discordtest.User, text string) {
		p.discord.Write(discordtest.Message{Channel: p.discord.AwaitChannel("justin"), Author: from, Text: text, Webhook: true})
	}
	post(other, "Unnamed alarm")
	post(named, "Live alarm")
	p.eventually("a ticket", func() bool { return len(p.model.Requests("Live alarm", "data from outside")) > 0 })
	p.stop()
	post(named, "Missed alarm")
	p.start()
	p.eventually("another", func() bool { return len(p.model.Requests("Missed alarm")) > 0 })
	if listed := p.do("tickets"); strings.Count(listed, "alarm") != 2 || strings.Contains(listed, "Unnamed") {
		t.Errorf("the tickets:\n%s", listed)
	}
}

func TestOpenClawsHooksKeepTheirPathsAndToken(t *testing.T) {
	t.Parallel()
	p := newProgram(t, nil)
	const token = "dummy-hook-token-0123456789"
	p.write("../.openclaw/openclaw.json", `{agents: {list: [{id: "main"}, {id: "ops"}]}, hooks: {enabled: true, token: "`+token+`", mappings: [
		{match: {path: "deploy"}, agentId: "ops", messageTemplate: "Check {{repo}}"}, {match: {path: "odd"}, transform: {module: "x.js"}}]}}`)
	wantIn(t, p.do("import", "openclaw"), "the hook odd")
	cfg, err := config.Load(p.home, nil)
	p.must(err)
	all := cfg.Triggers.Triggers
	if deploy := all["deploy"]; len(all) != 3 || all["agent"].Secret != token || deploy.Mindset != "ops" || deploy.Prompt != "Check {{repo}}" {
		t.Errorf("the triggers: %+v", all)
	}
	neverShown(p, token)
}
