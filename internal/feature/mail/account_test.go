package mail

import (
	"context"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"justin/internal/feature/mail/mailtest"
	"justin/internal/test/loopback"
)

func provider(t testing.TB) (*mailtest.Provider, Network, Account) {
	t.Helper()
	p := mailtest.Start(t)
	return p, Network{Dial: loopback.Dial, Roots: p.Roots}, Account{Address: mailtest.Address, Password: mailtest.Password, IMAP: p.IMAP, SMTP: p.SMTP}
}

func TestAPasswordGoesOnlyToAServerThatProvesItsName(t *testing.T) {
	t.Parallel()
	p, n, a := provider(t)
	n.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(address)
		return loopback.Dial(ctx, network, map[string]string{"993": p.IMAP, "143": p.PlainIMAP, "465": p.SMTP, "587": p.Submission}[port])
	}
	try := func(imap, smtp, want string) {
		t.Helper()
		a.IMAP, a.SMTP = imap, smtp
		if err := n.Try(t.Context(), a); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s and %s: got %v, want %s", imap, smtp, err, want)
		}
	}
	try("other.test:993", "example.com:465", "certificate")
	try("other.test:143", "example.com:465", "certificate")
	try("example.com:993", "other.test:465", "certificate")
	try("example.com:993", "other.test:587", "certificate")
	n.Roots = x509.NewCertPool()
	try("example.com:993", "example.com:465", "certificate")
	if p.Logins() != 0 {
		t.Error("the password was sent")
	}
	n.Roots = p.Roots
	try("example.com:993", "example.com:465", "<nil>")
	try("example.com:143", "example.com:587", "<nil>")
	if p.Logins() != 2 {
		t.Errorf("there were %d logins", p.Logins())
	}
	a.Password = "wrong"
	try("example.com:993", "example.com:465", "Authentication failed")
}

// pages is a web that has a few addresses.
type pages map[string]string

func (p pages) RoundTrip(r *http.Request) (*http.Response, error) {
	return &http.Response{Body: io.NopCloser(strings.NewReader(p[r.URL.String()]))}, nil
}

func resolver(t *testing.T, records map[string]dnsmessage.SRVResource) *net.Resolver {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	go func() {
		packet := make([]byte, 1500)
		for n, from, err := server.ReadFrom(packet); err == nil; n, from, err = server.ReadFrom(packet) {
			var m dnsmessage.Message
			_ = m.Unpack(packet[:n])
			m.Response, m.Authoritative = true, true
			if record, ok := records[m.Questions[0].Name.String()]; ok {
				m.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: m.Questions[0].Name, Class: dnsmessage.ClassINET}, Body: &record}}
			}
			answer, _ := m.Pack()
			_, _ = server.WriteTo(answer, from)
		}
	}()
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return loopback.Dial(ctx, "udp", server.LocalAddr().String())
	}}
}

func TestFindingServers(t *testing.T) {
	t.Parallel()
	const file = `<?xml version="1.0" encoding="UTF-8"?><clientConfig version="1.1"><emailProvider id="x">
		<incomingServer type="pop3"><hostname>pop.host.test</hostname><port>995</port></incomingServer>
		<incomingServer type="imap"><hostname>in.host.test</hostname><port>143</port></incomingServer>
		<incomingServer type="imap"><hostname>in.host.test</hostname><port>993</port></incomingServer>
		<outgoingServer type="smtp"><hostname>evil.test&#13;out.host.test</hostname><port>465</port></outgoingServer>
		<outgoingServer type="smtp"><hostname>out.host.test</hostname><port>587</port></outgoingServer></emailProvider></clientConfig>`
	n := Network{
		HTTP: &http.Client{Transport: pages{"https://autoconfig.a.test/mail/config-v1.1.xml": file, "https://b.test/.well-known/autoconfig/mail/config-v1.1.xml": file}},
		Resolver: resolver(t, map[string]dnsmessage.SRVResource{
			"_imaps._tcp.c.test.":       {Target: dnsmessage.MustNewName("in.c.test."), Port: 993},
			"_submissions._tcp.c.test.": {Target: dnsmessage.MustNewName(".")},
			"_submission._tcp.c.test.":  {Target: dnsmessage.MustNewName("out.c.test."), Port: 587},
		}),
	}
	for address, want := range map[string]string{
		"Kim@GMail.com": "imap.gmail.com:993 smtp.gmail.com:465 <nil>", "kim@hotmail.com": "only OAuth", "kim": "not an address",
		"kim@a.test": "in.host.test:993 out.host.test:587 <nil>", "kim@b.test": "in.host.test:993 out.host.test:587 <nil>",
		"kim@c.test": "in.c.test:993 out.c.test:587 <nil>", "kim@d.test": "  <nil>",
	} {
		a := Account{Address: address}
		err := n.Find(t.Context(), &a)
		if got := fmt.Sprintln(a.IMAP, a.SMTP, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
