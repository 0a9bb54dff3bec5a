package config

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"justin/internal/chat"
	"justin/internal/feature/github"
	"justin/internal/feature/triggers"
	"justin/internal/text/document"
)

func (r *reader) readTriggers(section, listener value) {
	r.Triggers = triggers.Settings{Triggers: map[triggers.Name]triggers.Trigger{}, Webhooks: map[chat.UserID]triggers.Name{}, Zone: r.Zone}
	at := r.Board
	if listener.IsSet() {
		at = BoardAddress{listenAddress(listener.Get("bind")), listener.Get("port").Port(18781)}
		r.Triggers.Address = net.JoinHostPort(at.Host, strconv.Itoa(at.Port))
	}
	if net.ParseIP(at.Host).IsUnspecified() {
		at.Host = "127.0.0.1"
	}
	if at.Port != 0 {
		r.TriggerURL = "http://" + net.JoinHostPort(at.Host, strconv.Itoa(at.Port)) + triggers.Path
	}
	for name, v := range section.Entries() {
		t := triggers.Trigger{Name: triggers.Name(strings.ToLower(checkID(v, name))), Mindset: r.mindset(v.Get("mindset")),
			Prompt: v.Get("prompt").Text(), PerDay: v.Get("perDay").Integer(50, 1), Secret: v.Get("secret").Secret()}
		if webhook := v.Get("discordWebhook"); strings.Trim(webhook.Text(), "0123456789") != "" {
			webhook.Fail("must be the number after /webhooks/ in the webhook's URL")
		} else if webhook.IsSet() {
			r.Triggers.Webhooks[chat.UserID(webhook.Text())] = t.Name
		}
		issues := v.Get("issues")
		t.Label, t.From = issues.Get("label").Text(), issues.Get("from").Texts()
		for _, item := range issues.Get("repos").Items() {
			repo, err := github.Grants(r.Mindset(t.Mindset).Repos).Find(item.Text())
			if t.Repos = append(t.Repos, repo); err != nil {
				item.Fail("%v", err)
			}
		}
		if issues.IsSet() && (t.Label == "" || len(t.Repos) == 0 || len(t.From) == 0) {
			issues.Fail("needs repos, a label, and in from the logins of those whose label counts")
		}
		r.Triggers.Triggers[t.Name] = t
	}
}

// NewTrigger is what a sender needs.
type NewTrigger struct {
	URL    string `json:"url"`
	Secret string `json:"secret"`
}

// AddTrigger writes the entry first, which checks the name and the mindset, and then its secret.
func (e Editor) AddTrigger(now *Config, name, mindset string) (NewTrigger, error) {
	name = strings.ToLower(name)
	variable, added := "TRIGGER_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))+"_SECRET", NewTrigger{now.TriggerURL + name, rand.Text()}
	if _, taken := now.Triggers.Triggers[triggers.Name(name)]; taken || now.Getenv(variable) != "" {
		return added, fmt.Errorf("there is a trigger %s already, or %s is still in .env; choose another name", name, variable)
	} else if now.TriggerURL == "" {
		return added, errors.New("a trigger needs a port that stays the same: set gateway.port or gateway.triggers.port")
	}
	if err := e.change(func(d *document.Editor) { d.Set([]string{"triggers", name, "mindset"}, document.String(mindset)) }); err != nil {
		return added, err
	}
	if err := e.SetEnv(variable, added.Secret); err != nil {
		return added, err
	}
	return added, e.Set("triggers."+name+".secret", "${"+variable+"}")
}
