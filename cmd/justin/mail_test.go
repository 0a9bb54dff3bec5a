package main

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/mail"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"justin/internal/feature/mail/mailtest"
	"justin/internal/model/modeltest"
	"justin/internal/test/loopback"
	"justin/internal/test/radicale"
)

const appointmentMail = `From: =?iso-8859-1?Q?Praxis_M=FCller?= <praxis@example.org>
To: kim@example.com
Subject: =?iso-8859-1?Q?Termin_f=FCr_Kim?=
Message-ID: <second@example.org>
References: <first@example.org>
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/html; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

<p>Bitte best=E4tigen: 12 March 2030, 10:00</p>
--b
Content-Type: application/pdf; name="../form.pdf"
Content-Transfer-Encoding: base64

JVBERi0xLjQ=
--b--
`

// withMail returns a program whose PA has been given an account with `justin mail add`.
func withMail(t *testing.T, script modeltest.Script) (*program, *mailtest.Provider) {
	t.Helper()
	provider, p := mailtest.Start(t), newProgram(t, script)
	p.env["SSL_CERT_FILE"] = provider.RootsFile
	p.write("justin.yaml", threeMindsets+`    - {id: pa, bindings: ["channel:pa-forum"]}`+"\n")
	for _, attempt := range [][2]string{{"mistyped", "Authentication failed"}, {mailtest.Password, "pa now has"}, {mailtest.Password, "pa now has"}} {
		add := p.command("mail", "add", mailtest.Address, "--imap", provider.IMAP, "--smtp", provider.SMTP)
		add.Stdin = strings.NewReader(attempt[0] + "\n")
		printed, _ := add.CombinedOutput()
		wantIn(t, string(printed), attempt[1])
	}
	if strings.Contains(p.read(".env"), "mistyped") || strings.Contains(p.read("justin.yaml"), mailtest.Password) {
		t.Fatal("a password is where it should not be")
	}
	return p, provider
}

// foundMail returns the id of the first mail that a turn's search has listed.
func foundMail(r modeltest.Request) string {
	return append(regexp.MustCompile(`INBOX/\d+/\d+`).FindAllString(strings.Join(r.Results(), "\n"), 1), "")[0]
}

func TestPAAnswersAMailOnceAcrossAKill(t *testing.T) {
	t.Parallel()
	p, provider := withMail(t, func(r modeltest.Request) modeltest.Reply {
		if r.Asked("It has come") {
			return modeltest.Say("They have answered.")
		}
		return doing(
			modeltest.Use("mail", modeltest.Args{"action": "search", "from": "müller"}),
			modeltest.Use("mail", modeltest.Args{"action": "read", "id": foundMail(r)}),
			modeltest.Use("calendar", modeltest.Args{"action": "create", "title": "Praxis Müller", "start": "2030-03-12 10:00", "end": "2030-03-12 10:30", "tz": "Europe/Berlin"}),
			modeltest.Use("mail", modeltest.Args{"action": "send", "id": foundMail(r), "bcc": "Sam <sam@example.net>",
				"text": "Yes, that suits.\n.\nKim", "files": []string{"files/form.pdf"}, "wait": true}),
		)(r)
	})
	diary := withCalendar(t, p)
	provider.Receive(appointmentMail)
	p.start()
	d := p.discord
	post := d.Post(d.AwaitChannel("pa"), p.owner, "Dentist", "Confirm the appointment")
	question := d.AwaitMessage(post, "8 bytes")
	wantIn(t, question.Text, "To: praxis@example.org\nBcc: sam@example.net\nSubject: Re: Termin für Kim\nAttachment: \"files/form.pdf\"", "Yes, that suits.\n.\nKim")
	wantIn(t, p.read("workspaces/pa/files/form.pdf"), "%PDF-1.4")

	// The approval is for the file as it was.
	p.kill()
	p.start()
	p.write("workspaces/pa/files/form.pdf", "%PDF-1.4 filled in")
	d.Press(question, p.owner, "Approve once")
	if d.AwaitMessage(post, "18 bytes"); len(provider.Sent()) != 0 {
		t.Fatal("a mail was sent that had not been shown")
	}
	d.Say(post, p.owner, "/approve 2") // a second press so soon would be taken for a double click
	last := p.finished(post)
	wantIn(t, strings.Join(last.Results(), "\n"), "Bitte bestätigen", "Attachment: files/form.pdf", "Sent. You will be woken")
	sent := provider.Sent()[0]
	wantIn(t, sent.Data, "In-Reply-To: <second@example.org>", "References: <first@example.org> <second@example.org>", "Yes, that suits.\n.\nKim", "JVBERi0xLjQgZmlsbGVkIGlu")
	if !slices.Equal(sent.To, []string{"praxis@example.org", "sam@example.net"}) || strings.Contains(sent.Data, "sam@") || last.Has(mailtest.Password) {
		t.Errorf("it was sent as %+v", sent)
	}
	kept, err := os.ReadFile(provider.Files("Gesendet")[0])
	p.must(err)
	wantIn(t, string(kept), "Bcc: <sam@example.net>", "JVBERi0xLjQgZmlsbGVkIGlu")

	parsed, err := mail.ReadMessage(strings.NewReader(sent.Data))
	p.must(err)
	calls := len(p.model.Requests())
	p.kill()
	provider.Receive("Subject: Unrelated\n\n")
	provider.Receive("In-Reply-To: " + parsed.Header.Get("Message-ID") + "\n\nThank you")
	p.start()
	d.AwaitMessage(post, "They have answered.")
	p.stop()
	if stored := diary.Do("GET", "", ""); strings.Count(stored, "DTSTART:20300312T090000Z") != 1 || last.Has(radicale.Password) {
		t.Errorf("the calendar holds:\n%s", stored)
	}
	if p.times(1, post, "They have answered."); len(provider.Sent()) != 1 || len(p.model.Requests()) != calls+1 {
		t.Errorf("%d mails were sent, and waiting took %d model calls", len(provider.Sent()), len(p.model.Requests())-calls)
	}
}

func TestAMailInDoubtIsNotSentAgain(t *testing.T) {
	t.Parallel()
	write := func(action, to string) modeltest.Reply {
		return modeltest.Use("mail", modeltest.Args{"action": action, "to": to, "subject": "Hello\r\nBcc: eve@example.net", "text": "Hi"})
	}
	p, provider := withMail(t, doing(write("send", "аl@example.org"), write("draft", "al@example.org"),
		write("send", "al@example.org, nobody@example.org"), write("send", "bo@example.org"), write("send", "cy@example.org")))
	p.start()
	d := p.discord
	post := d.Post(d.AwaitChannel("pa"), p.owner, "Greetings", "Write to them")
	provider.Answer(func() string { return "" })
	d.Press(d.AwaitMessage(post, "nobody@example.org\nSubject: Hello Bcc:"), p.owner, "Approve once")
	d.AwaitMessage(post, "To: bo@")
	d.Say(post, p.owner, "/approve 2")
	d.AwaitMessage(post, "To: cy@")
	provider.Answer(func() string { <-t.Context().Done(); return "" })
	d.Say(post, p.owner, "/approve 3")
	p.eventually("the mail to be taken", func() bool { return len(provider.Sent()) == 2 })
	p.kill()
	p.start()
	results := p.finished(post).Results()
	for i, want := range []string{"unusual characters", "Saved in the drafts", "not sent", "may have been sent", "interrupted"} {
		wantIn(t, results[i], want)
	}
	if len(provider.Sent()) != 2 || len(provider.Files("Drafts")) != 1 {
		t.Errorf("sent: %v; drafts: %v", provider.Sent(), provider.Files("Drafts"))
	}
}

func TestMailIsATriggerOnceAndOnlyItsMindsetHasTheTool(t *testing.T) {
	t.Parallel()
	p, provider := withMail(t, func(modeltest.Request) modeltest.Reply { return modeltest.Say("Finished.") })
	p.write("justin.yaml", p.read("justin.yaml")+"    triggers: {bills: {subject: invoice}}\ntriggers: {bills: {mindset: pa}}\n")
	p.start()
	justin := p.discord.AwaitChannel("justin")
	p.discord.Say(justin, p.owner, "hello")
	if p.finished(justin).Offers("mail") {
		t.Error("a mindset without an account has the tool")
	}
	for _, number := range []string{"41", "42"} {
		p.stop()
		provider.Receive("Subject: Newsletter\n\nGossip")
		provider.Receive("Subject: Invoice " + number + "\n\nPay sum " + number)
		p.start()
		p.eventually("a ticket", func() bool { return len(p.model.Requests("Pay sum "+number)) > 0 })
	}
	p.stop()
	if tickets := p.do("tickets"); strings.Count(tickets, "Invoice") != 2 || len(p.model.Requests("Gossip")) > 0 {
		t.Errorf("the tickets are:\n%s", tickets)
	}
}

func TestTheBoardShowsMailServersBeforeItTakesAPassword(t *testing.T) {
	t.Parallel()
	provider, p := mailtest.Start(t), newProgram(t, doing())
	p.env["SSL_CERT_FILE"] = provider.RootsFile
	p.start()
	link, _ := p.boardLink(1)
	browser := loopback.Client()
	browser.Jar, _ = cookiejar.New(nil)
	shown := func(response *http.Response, err error) (*url.URL, string) {
		p.must(err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		p.must(err)
		return response.Request.URL, string(page)
	}
	board, first := shown(browser.Get(link)) //nolint:bodyclose // shown does
	board.Path = regexp.MustCompile(`data-root="(.*?)"`).FindStringSubmatch(first)[1] + "/setup/mail"
	post := func(form url.Values) string {
		_, page := shown(browser.PostForm(board.String(), form)) //nolint:bodyclose // shown does
		return page
	}
	wantIn(t, post(url.Values{"address": {"kim@gmail.com"}}), `value="imap.gmail.com:993"`, `value="smtp.gmail.com:465"`, `type="password"`)
	form := url.Values{"address": {mailtest.Address}, "imap": {provider.IMAP}, "smtp": {provider.SMTP}, "password": {"mistyped"}}
	wantIn(t, post(form), "Authentication failed")
	form.Set("password", mailtest.Password)
	wantIn(t, post(form), "<html")
	wantIn(t, p.read("justin.yaml"), provider.IMAP, "_PASSWORD}")
	p.eventually("PA to have the tool", func() bool { return strings.Contains(p.do("prompt", "pa"), "Accounts: "+mailtest.Address) })

	// Nobody reads the servers while a password is piped in.
	printed, _ := p.try("mail", "add", "kim@gmail.com")
	wantIn(t, printed, "name the servers: --imap imap.gmail.com:993")
}
