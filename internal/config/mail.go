package config

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"justin/internal/config/env"
	"justin/internal/config/schema"
	"justin/internal/feature/mail"
	"justin/internal/feature/triggers"
	"justin/internal/text/document"
)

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
	if err := e.SetEnv(variable, a.Password); err != nil {
		return err
	}
	return e.change(func(d *document.Editor) {
		for _, pair := range [][2]string{{"imap", env.Escape(a.IMAP)}, {"smtp", env.Escape(a.SMTP)}, {"user", env.Escape(a.User)}, {"password", "${" + variable + "}"}} {
			d.Set([]string{"mail", strings.ToLower(a.Address), pair[0]}, document.String(pair[1]))
		}
		d.Add([]string{"mail", strings.ToLower(a.Address), "mindsets"}, document.String(env.Escape(string(a.Mindsets[0]))))
	})
}
