// Package mailtest runs a mail provider on loopback: the real Dovecot, and a small SMTP server.
package mailtest

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"net/textproto"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"justin/internal/test/prereq"
)

// The one account.
const (
	Address  = "kim@example.com"
	Password = "made-up app pa$$word"
)

const dovecot = "/usr/sbin/dovecot"

// Sent is a mail that the SMTP server has taken.
type Sent struct {
	To   []string
	Data string
}

// Provider holds one account. Its certificate is for 127.0.0.1 and example.com.
type Provider struct {
	IMAP, SMTP string
	// PlainIMAP and Submission begin without TLS. Submission takes only AUTH LOGIN.
	PlainIMAP, Submission string
	Roots                 *x509.CertPool
	RootsFile             string
	Maildir               string

	t      testing.TB
	tls    *tls.Config
	mu     sync.Mutex
	sent   []Sent
	logins int
	mails  int
	answer func() string
}

// Start starts a provider that lasts as long as the test.
func Start(t testing.TB) *Provider {
	t.Helper()
	prereq.Programs(t, dovecot)
	// The path of a socket must be short, and Dovecot's user must be able to follow it.
	dir, err := os.MkdirTemp("/tmp", "dovecot") //nolint:usetesting // see above
	p := &Provider{t: t, Roots: x509.NewCertPool(), RootsFile: dir + "/cert.pem", Maildir: dir + "/mail"}
	p.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	web := httptest.NewTLSServer(nil)
	web.Close()
	p.tls = &tls.Config{Certificates: web.TLS.Certificates}
	p.Roots.AddCert(web.Certificate())
	key, err := x509.MarshalPKCS8PrivateKey(web.TLS.Certificates[0].PrivateKey)
	p.must(err)
	p.must(os.WriteFile(p.RootsFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), 0o600))
	p.must(os.WriteFile(dir+"/key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	for _, sub := range []string{"", "/mail", "/mail/new", "/mail/cur", "/mail/tmp"} {
		p.must(os.MkdirAll(dir+sub, 0o700))
		p.must(os.Chmod(dir+sub, 0o777))
	}
	p.SMTP, p.Submission = p.serve(true), p.serve(false)
	p.startDovecot(dir)
	return p
}

func (p *Provider) startDovecot(dir string) {
	owner, err := user.Current()
	if os.Geteuid() == 0 {
		owner, err = user.Lookup("nobody")
	}
	p.must(err)
	group, err := user.LookupGroupId(owner.Gid)
	p.must(err)
	p.IMAP, p.PlainIMAP = p.reserve(), p.reserve()
	_, plain, _ := net.SplitHostPort(p.PlainIMAP)
	_, port, _ := net.SplitHostPort(p.IMAP)
	p.must(os.WriteFile(dir+"/users", []byte(Address+":{PLAIN}"+Password+"\n"), 0o644))
	p.must(os.WriteFile(dir+"/conf", []byte(strings.NewReplacer("DIR", dir, "PORT", port, "STARTTLS", plain, "USER", owner.Username, "GROUP", group.Name).Replace(settings)), 0o600))
	server := exec.Command(dovecot, "-F", "-c", dir+"/conf")
	server.Env, server.Stderr = []string{}, os.Stderr
	p.must(server.Start())
	p.t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		_ = server.Wait()
		if log, _ := os.ReadFile(dir + "/log"); p.t.Failed() {
			p.t.Logf("Dovecot's log:\n%s", log)
		}
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		conn, err := net.Dial("tcp", p.IMAP)
		if err == nil || time.Now().After(deadline) {
			p.must(err)
			p.must(conn.Close())
			return
		}
	}
}

// reserve returns a free address.
func (p *Provider) reserve() string {
	// A connection that stays open keeps the kernel from handing the port to another test.
	free, err := net.Listen("tcp", "127.0.0.1:0")
	p.must(err)
	near, err := net.Dial("tcp", free.Addr().String())
	p.must(err)
	far, err := free.Accept()
	p.must(err)
	p.must(free.Close())
	p.t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	return free.Addr().String()
}

// settings are in the words of Dovecot 2.3.
const settings = `base_dir = DIR/run
state_dir = DIR/state
log_path = DIR/log
protocols = imap
listen = 127.0.0.1
ssl = required
ssl_cert = <DIR/cert.pem
ssl_key = <DIR/key.pem
default_login_user = USER
default_internal_user = USER
default_internal_group = GROUP
first_valid_uid = 1
auth_failure_delay = 0
mail_fsync = never
mail_location = maildir:DIR/mail
passdb {
  driver = passwd-file
  args = DIR/users
}
userdb {
  driver = static
  args = uid=USER gid=GROUP home=DIR
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  inet_listener imap {
    port = STARTTLS
  }
  inet_listener imaps {
    port = PORT
  }
}
namespace inbox {
  inbox = yes
  mailbox "Gesendet" {
    special_use = \Sent
    auto = create
  }
  mailbox "Papierkorb" {
    special_use = \Trash
    auto = create
  }
}
`

// Receive puts a mail in the inbox.
func (p *Provider) Receive(raw string) {
	p.mails++
	name := fmt.Sprintf("%d.M%06d.test", 1_000_000_000+p.mails, p.mails)
	p.must(os.WriteFile(filepath.Join(p.Maildir, "tmp", name), []byte(raw), 0o644))
	p.must(os.Rename(filepath.Join(p.Maildir, "tmp", name), filepath.Join(p.Maildir, "new", name)))
}

// Files lists the mails in a folder, or with "" the inbox. A name ends in its mail's flags.
func (p *Provider) Files(folder string) []string {
	files, err := filepath.Glob(filepath.Join(p.Maildir, "."+folder, "[nc][eu][wr]", "*"))
	p.must(err)
	return files
}

// Sent returns what has been sent.
func (p *Provider) Sent() []Sent {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.sent)
}

// Logins counts the passwords that the SMTP servers have been sent.
func (p *Provider) Logins() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.logins
}

// Answer has a function give the SMTP server's answer to each mail that it has taken. With "" it hangs up.
func (p *Provider) Answer(answer func() string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.answer = answer
}

func (p *Provider) serve(secure bool) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	p.must(err)
	p.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if secure {
				conn = tls.Server(conn, p.tls)
			}
			go p.converse(conn)
		}
	}()
	return listener.Addr().String()
}

// converse speaks SMTP. It has no recipient called nobody.
func (p *Provider) converse(conn net.Conn) {
	defer conn.Close()
	text, answer := textproto.NewConn(conn), "220 ready"
	var mail Sent
	for answer != "" && text.PrintfLine("%s", answer) == nil {
		line, err := text.ReadLine()
		if err != nil {
			return
		}
		answer = "250 ok"
		switch verb, rest, _ := strings.Cut(line, " "); verb {
		case "EHLO":
			answer = "250-hello\r\n250-STARTTLS\r\n250 AUTH PLAIN"
		case "STARTTLS":
			_ = text.PrintfLine("220 go on")
			text = textproto.NewConn(tls.Server(conn, p.tls))
			_, _ = text.ReadLine()
			answer = "250-hello\r\n250 AUTH LOGIN"
		case "AUTH":
			p.mu.Lock()
			p.logins++
			p.mu.Unlock()
			if rest == "LOGIN" {
				var login []byte
				for _, prompt := range []string{"Username:", "Password:"} {
					_ = text.PrintfLine("334 %s", base64.StdEncoding.EncodeToString([]byte(prompt)))
					line, _ = text.ReadLine()
					login, _ = base64.StdEncoding.AppendDecode(append(login, 0), []byte(line))
				}
				rest = "PLAIN " + base64.StdEncoding.EncodeToString(login)
			}
			if answer = "235 welcome"; rest != "PLAIN "+base64.StdEncoding.EncodeToString([]byte("\x00"+Address+"\x00"+Password)) {
				answer = "535 wrong password"
			}
		case "RCPT":
			if mail.To = append(mail.To, strings.Trim(strings.TrimPrefix(rest, "TO:"), "<>")); strings.Contains(rest, "nobody") {
				answer = "550 no such user"
			}
		case "DATA":
			_ = text.PrintfLine("354 go on")
			data, err := text.ReadDotBytes()
			if err != nil {
				return
			}
			mail.Data = string(data)
			p.mu.Lock()
			p.sent = append(p.sent, mail)
			chosen := p.answer
			p.mu.Unlock()
			if chosen != nil {
				answer = chosen()
			}
		case "QUIT":
			answer = "221 bye"
		}
	}
}

func (p *Provider) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}
