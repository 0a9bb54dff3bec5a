package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"justin/internal/chat"
	"justin/internal/chat/msteams"
	"justin/internal/config/env"
	"justin/internal/config/schema"
	"justin/internal/feature/calendar"
	"justin/internal/feature/mail"
	"justin/internal/feature/triggers"
	"justin/internal/journal"
	"justin/internal/text/document"
)

// The chat services that have accounts.
const (
	Discord  chat.Service = "discord"
	Telegram chat.Service = "telegram"
	Slack    chat.Service = "slack"
	Signal   chat.Service = "signal"
	MSTeams  chat.Service = "msteams"
)

// Services lists the keys of the channels section.
var Services = []chat.Service{Discord, Telegram, Slack, Signal, MSTeams}

// DefaultAccount is the ID of an account that was given none.
const DefaultAccount = "default"

func (r *reader) readAccounts(root value) {
	owners := root.Get("commands").Get("ownerAllowFrom").Texts()
	for _, service := range Services {
		first := len(r.Accounts)
		section := root.Get("channels").Get(string(service))
		r.readAccountsOf(service, section)
		accounts := r.Accounts[first:]
		if len(accounts) == 0 {
			continue
		}
		chosen := cmp.Or(section.Get("defaultAccount").Choice(r.declared[string(service)]...), DefaultAccount)
		accounts[max(0, slices.IndexFunc(accounts, func(a Account) bool { return string(a.ID) == chosen }))].Default = true
		for i := range accounts {
			accounts[i].Owners = SendersOn(service, owners)
		}
	}
}

func (r *reader) readAccountsOf(service chat.Service, section value) {
	section.Get("defaultAccount")
	var ids []string
	var named []value
	for id, v := range section.Get("accounts").Entries() {
		ids, named = append(ids, checkID(v, id)), append(named, v.As(string(service)))
	}
	// Beside named accounts, the section is an account only if it has a login.
	if login := section.Get(LoginKey(service)); !slices.Contains(ids, DefaultAccount) && (len(ids) == 0 || login.IsSet()) {
		ids, named = append(ids, DefaultAccount), append(named, section)
	}
	r.declared[string(service)] = ids
	if section.Off() {
		return
	}
	// The section's own keys are checked even if every account is off.
	r.account(section, service, "")
	for i, v := range named {
		if v.Off() {
			continue
		}
		own := v.Get(LoginKey(service))
		account, lacks := r.account(v.Or(section), service, chat.AccountID(ids[i]))
		twin := slices.IndexFunc(r.Accounts, func(a Account) bool { return a.login() == account.login() })
		switch {
		case ids[i] != DefaultAccount && !own.IsSet():
			own.Fail("missing; each named account needs its own")
		case lacks != "":
			if v.IsSet() && len(named) == 1 || own.IsSet() {
				v.Warn("this account stays off until it has %s", lacks)
			}
		case twin >= 0 && own.IsSet() && r.Accounts[twin].ID != DefaultAccount:
			own.Fail("the account %q has the same login; each needs its own", r.Accounts[twin].ID)
		case twin >= 0 && own.IsSet():
			r.Accounts[twin] = account
		case twin < 0:
			r.Accounts = append(r.Accounts, account)
		}
	}
}

// LoginKey is the key that tells one of a service's accounts from another.
func LoginKey(service chat.Service) string {
	return cmp.Or(map[chat.Service]string{Discord: "token", Signal: "account", MSTeams: "appId"}[service], "botToken")
}

func (a Account) login() string { return string(a.Service) + a.Token + a.Number + a.Teams.AppID }

// account reads an account, and says which credentials it lacks.
func (r *reader) account(v value, service chat.Service, id chat.AccountID) (a Account, lacks string) {
	a = Account{Account: chat.Account{Service: service, ID: id}, Rules: readRules(v, service)}
	v.Get("name")
	var missing []string
	credential := func(key, variable string, read func(value) string) string {
		text := read(v.Get(key))
		if id == DefaultAccount {
			text = cmp.Or(text, strings.TrimSpace(r.Getenv(variable)))
		}
		if text == "" {
			missing = append(missing, key+" (or "+variable+" in .env)")
		}
		return text
	}
	a.APIURL = serviceURL(v, service)
	switch service {
	case Discord:
		a.Token = strings.TrimPrefix(credential("token", "DISCORD_BOT_TOKEN", value.Secret), "Bot ")
		r.file.Hide(a.Token)
	case Telegram:
		a.Token = credential("botToken", "TELEGRAM_BOT_TOKEN", value.Secret)
	case Slack:
		a.Token = credential("botToken", "SLACK_BOT_TOKEN", value.Secret)
		a.AppToken = credential("appToken", "SLACK_APP_TOKEN", value.Secret)
	case Signal:
		a.Number = credential("account", "SIGNAL_ACCOUNT", value.Text)
	case MSTeams:
		a.Teams = msteams.Config{
			AppID:       credential("appId", "MSTEAMS_APP_ID", value.Text),
			AppPassword: credential("appPassword", "MSTEAMS_APP_PASSWORD", value.Secret),
			TenantID:    credential("tenantId", "MSTEAMS_TENANT_ID", value.Text),
			Addr:        net.JoinHostPort(r.Board.Host, strconv.Itoa(v.Get("webhook").Get("port").Port(3978))),
			Path:        "/" + strings.TrimPrefix(cmp.Or(v.Get("webhook").Get("path").Text(), "api/messages"), "/"),
			TopLevel:    v.Get("replyStyle").Choice("thread", "top-level") == "top-level",
		}
	}
	return a, strings.Join(missing, " and ")
}

// readService reads a service's name. It is empty for one that only OpenClaw has.
func readService(v value, others ...chat.Service) chat.Service {
	if name := v.Text(); !slices.Contains(Services, chat.Service(name)) && openClawHas("channels", name) {
		v.Warn("justin does not connect to %s, so this has no effect", name)
		return ""
	}
	return choose(v, "", append(others, Services...)...)
}

// accountID reads a reference to one of a service's accounts; "" is any.
func (r *reader) accountID(v value, service chat.Service) chat.AccountID {
	declared := r.declared[string(service)]
	switch id := v.Text(); {
	case id == "*":
		return ""
	case id == DefaultAccount && !slices.Contains(declared, id):
		return r.defaultAccount(service)
	}
	return chat.AccountID(v.Choice(declared...))
}

func (c *Config) defaultAccount(service chat.Service) chat.AccountID {
	for _, a := range c.Accounts {
		if a.Service == service && a.Default {
			return a.ID
		}
	}
	return DefaultAccount
}

// Connects reports whether a service has an account.
func (c *Config) Connects(service chat.Service) bool {
	return slices.ContainsFunc(c.Accounts, func(a Account) bool { return a.Service == service })
}

func (r *reader) readMail(section value) {
	r.Mail = map[string]mail.Account{}
	for address, v := range section.Entries() {
		a := mail.Account{Address: strings.ToLower(address), Name: v.Get("name").Text(), User: v.Get("user").Text(), Password: v.Get("password").Secret(),
			IMAP: v.Get("imap").Need("write HOST:PORT"), SMTP: v.Get("smtp").Need("write HOST:PORT"),
			Mindsets: schema.Each(v.Get("mindsets"), r.mindset), Triggers: map[triggers.Name]mail.Rule{}}
		for name, rule := range v.Get("triggers").Entries() {
			name := triggers.Name(strings.ToLower(name))
			a.Triggers[name] = mail.Rule{From: rule.Get("from").Text(), To: rule.Get("to").Text(), Subject: rule.Get("subject").Text()}
			if r.Triggers.Triggers[name].Name == "" {
				rule.Warn("its mail waits until the top-level triggers has %q", name)
			}
		}
		r.Mail[a.Address] = a
	}
}

// AddMail stores an account, or its new login. The password's variable is named
// after the servers, so that no step on the way pairs it with any others.
func (e Editor) AddMail(a mail.Account) error {
	variable := fmt.Sprintf("MAIL_%.4X_PASSWORD", sha256.Sum256(fmt.Append(nil, a.Address, a.IMAP, a.SMTP)))
	return e.addLogin("mail", strings.ToLower(a.Address), a.Mindsets[0], variable, a.Password,
		[][2]string{{"imap", env.Escape(a.IMAP)}, {"smtp", env.Escape(a.SMTP)}, {"user", env.Escape(a.User)}, {"password", "${" + variable + "}"}})
}

// AddCalendar is AddMail for a calendar.
func (e Editor) AddCalendar(c calendar.Calendar) error {
	variable := fmt.Sprintf("CALENDAR_%.4X_SECRET", sha256.Sum256([]byte(c.URL+c.User)))
	secret, values := c.Password, [][2]string{{"url", env.Escape(c.URL)}, {"user", env.Escape(c.User)}, {"password", "${" + variable + "}"}}
	if c.User == "" {
		secret, values[0][1], values[2][1] = c.URL, values[2][1], ""
	}
	return e.addLogin("calendars", env.Escape(c.Name), c.Mindsets[0], variable, secret, values)
}

// addLogin stores a secret, and then an entry that names it and is granted to a mindset.
func (e Editor) addLogin(section, name string, mindset journal.MindsetID, variable, secret string, values [][2]string) error {
	if err := e.SetEnv(variable, secret); err != nil {
		return err
	}
	return e.change(func(d *document.Editor) {
		for _, pair := range values {
			d.Set([]string{section, name, pair[0]}, document.String(pair[1]))
		}
		d.Add([]string{section, name, "mindsets"}, document.String(env.Escape(string(mindset))))
	})
}
