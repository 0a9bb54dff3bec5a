// Package mail gives a mindset the accounts granted to it, over IMAP and SMTP.
//
// A password goes only to a server that has proved its name over TLS. Nothing is marked
// as read or deleted, and nothing is sent but what the owner has been shown and approved.
package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/xml"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2/imapclient"
	gomail "github.com/wneessen/go-mail"

	"justin/internal/feature/triggers"
	"justin/internal/journal"
)

const sessionTimeout = 3 * time.Minute

// Account is one mailbox. Its name is the sender's, its user defaults to the address, and its servers are HOST:PORT.
type Account struct {
	Address, Name, User, Password, IMAP, SMTP string

	Mindsets []journal.MindsetID // that may use it
	Triggers map[triggers.Name]Rule
}

// Network is the way to the servers. A nil resolver or roots are the system's.
type Network struct {
	Dial     func(ctx context.Context, network, address string) (net.Conn, error)
	HTTP     *http.Client
	Resolver *net.Resolver
	Roots    *x509.CertPool
}

// Try logs in to both of an account's servers.
func (n Network) Try(ctx context.Context, a Account) error {
	return n.imap(ctx, a, func(*mailbox) error { return n.smtp(ctx, a) })
}

// connect lends a plain connection to use, with what it needs to secure it.
func (n Network) connect(ctx context.Context, server string, use func(net.Conn, *tls.Config) error) error {
	ctx, cancel := context.WithTimeout(ctx, sessionTimeout)
	defer cancel()
	conn, err := n.Dial(ctx, "tcp", server)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	host, _, _ := net.SplitHostPort(server) // it could be dialled
	return use(conn, &tls.Config{ServerName: host, RootCAs: n.Roots})
}

func (n Network) imap(ctx context.Context, a Account, use func(*mailbox) error) error {
	return n.connect(ctx, a.IMAP, func(conn net.Conn, config *tls.Config) (err error) {
		var c *imapclient.Client
		if !strings.HasSuffix(a.IMAP, ":143") {
			c = imapclient.New(tls.Client(conn, config), nil)
		} else if c, err = imapclient.NewStartTLS(conn, &imapclient.Options{TLSConfig: config}); err != nil {
			return fmt.Errorf("no TLS at %s: %w", a.IMAP, err)
		}
		if err := cmp.Or(c.WaitGreeting(), c.Login(cmp.Or(a.User, a.Address), a.Password).Wait()); err != nil {
			return fmt.Errorf("no login at %s: %w", a.IMAP, err)
		}
		return use(&mailbox{Client: c})
	})
}

// smtp logs in, and hands over each mail once: for all of its recipients, or for none.
func (n Network) smtp(ctx context.Context, a Account, mails ...*gomail.Msg) error {
	return n.connect(ctx, a.SMTP, func(conn net.Conn, config *tls.Config) error {
		upgrade := gomail.TLSMandatory
		if !strings.HasSuffix(a.SMTP, ":587") && !strings.HasSuffix(a.SMTP, ":25") {
			conn, upgrade = tls.Client(conn, config), gomail.NoTLS
		}
		c, err := gomail.NewClient(config.ServerName, gomail.WithTLSConfig(config), gomail.WithTLSPolicy(upgrade), gomail.WithTimeout(sessionTimeout),
			gomail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return conn, nil }),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin), gomail.WithUsername(cmp.Or(a.User, a.Address)), gomail.WithPassword(a.Password))
		if err != nil {
			return err
		}
		return c.DialAndSendWithContext(ctx, mails...)
	})
}

var (
	gmail, icloud = [2]string{"imap.gmail.com:993", "smtp.gmail.com:465"}, [2]string{"imap.mail.me.com:993", "smtp.mail.me.com:587"}
	// providers have their IMAP and SMTP servers, or none if they allow only OAuth.
	providers = map[string][2]string{
		"gmail.com": gmail, "googlemail.com": gmail, "icloud.com": icloud, "me.com": icloud, "mac.com": icloud,
		"fastmail.com": {"imap.fastmail.com:993", "smtp.fastmail.com:465"}, "yahoo.com": {"imap.mail.yahoo.com:993", "smtp.mail.yahoo.com:465"},
		"outlook.com": {}, "hotmail.com": {}, "live.com": {}, "msn.com": {},
	}
)

// Find fills in those of an account's missing servers that it can find. It sends no
// password. DNS can be forged, so the owner must see the servers before [Network.Try].
func (n Network) Find(ctx context.Context, a *Account) error {
	_, domain, _ := strings.Cut(strings.ToLower(a.Address), "@")
	servers, known := providers[domain]
	if known && servers[0] == "" {
		return fmt.Errorf("%s allows only OAuth: connect it through an MCP server", domain)
	} else if !plainAddress().MatchString(a.Address) {
		return fmt.Errorf("%q is not an address, such as kim@example.com", a.Address)
	}
	a.IMAP, a.SMTP = cmp.Or(a.IMAP, servers[0]), cmp.Or(a.SMTP, servers[1])
	n.autoconfig(ctx, a, "autoconfig."+domain)
	n.autoconfig(ctx, a, domain+"/.well-known/autoconfig")
	for _, service := range []string{"imaps", "imap", "submissions", "submission"} { // RFC 6186 and RFC 8314
		if server := a.server(service); *server == "" {
			if _, found, _ := n.Resolver.LookupSRV(ctx, service, "tcp", domain+"."); len(found) > 0 && found[0].Target != "." {
				*server = fmt.Sprint(strings.TrimSuffix(found[0].Target, "."), ":", found[0].Port)
			}
		}
	}
	return nil
}

func (a *Account) server(service string) *string {
	return map[string]*string{"imap": &a.IMAP, "imaps": &a.IMAP, "smtp": &a.SMTP, "submissions": &a.SMTP, "submission": &a.SMTP}[service]
}

// autoconfig reads the file that a domain publishes for Thunderbird.
func (n Network) autoconfig(ctx context.Context, a *Account, site string) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+site+"/mail/config-v1.1.xml", nil)
	if err != nil || a.IMAP != "" && a.SMTP != "" {
		return
	}
	response, err := n.HTTP.Do(request)
	if err != nil {
		return
	}
	defer response.Body.Close()
	type server struct {
		Type string `xml:"type,attr"`
		Host string `xml:"hostname"`
		Port int    `xml:"port"`
	}
	var file struct {
		In  []server `xml:"emailProvider>incomingServer"`
		Out []server `xml:"emailProvider>outgoingServer"`
	}
	_ = xml.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&file) // any other page names no server
	for _, s := range append(file.In, file.Out...) {
		// A name with other characters could hide itself when it is shown.
		if (s.Type == "smtp" || s.Type == "imap" && s.Port != 143) && plainAddress().MatchString("a@"+s.Host) {
			*a.server(s.Type) = cmp.Or(*a.server(s.Type), fmt.Sprint(s.Host, ":", s.Port))
		}
	}
}
