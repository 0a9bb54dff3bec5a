package triggers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// parse makes an event of any POST.
func parse(header http.Header, body []byte) Event {
	var p struct {
		alertGroup
		ID                                  json.RawMessage
		Title, Subject, Name, Message, Text string
	}
	_ = json.Unmarshal(body, &p) // it fills what it can
	e := Event{Text: string(body), Title: cmp.Or(p.Title, p.Subject, p.Name, p.Message, p.Text)}
	switch kind, id := header.Get("X-GitHub-Event"), strings.Trim(string(p.ID), `"`); {
	case kind != "":
		e = fromGitHub(kind, body)
	case p.GroupKey != "" && len(p.Alerts) > 0:
		e = p.event()
	case id != "" && id != "null": // it may name a thing that changes, so only the same body is a repeat
		e.Subject, e.ID = "id/"+id, e.Text
	}
	e.ID = cmp.Or(header.Get("Idempotency-Key"), header.Get("X-GitHub-Delivery"), header.Get("Webhook-Id"), e.ID)
	return e
}

// alertGroup is the body of Alertmanager's webhook.
type alertGroup struct {
	GroupKey, Status                string
	CommonLabels, CommonAnnotations map[string]string
	Alerts                          []struct {
		Status, StartsAt, GeneratorURL string
		Labels, Annotations            map[string]string
	}
}

func (g alertGroup) event() Event {
	var states, texts []string
	for _, a := range g.Alerts {
		// Annotations often hold a reading, whose change is no news.
		states = append(states, fmt.Sprintf("%s, started %s\nlabels: %q", a.Status, a.StartsAt, a.Labels))
		texts = append(texts, fmt.Sprintf("%s, started %s\n%s%s%s", a.Status, a.StartsAt, listed(a.Labels), listed(a.Annotations), a.GeneratorURL))
	}
	slices.Sort(states)
	title := cmp.Or(g.CommonLabels["alertname"], "Alerts") + ": " + cmp.Or(g.CommonAnnotations["summary"], g.CommonLabels["instance"], g.Status)
	return Event{Subject: g.GroupKey, State: strings.Join(states, "\n"), Title: title, Text: strings.Join(texts, "\n\n"), Resolved: g.Status == "resolved"}
}

// listed writes a line for each label. A value's further lines are indented, so that none passes for another label.
func listed(labels map[string]string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		fmt.Fprintf(&text, "%s: %s\n", name, strings.ReplaceAll(strings.TrimSpace(labels[name]), "\n", "\n  "))
	}
	return text.String()
}
