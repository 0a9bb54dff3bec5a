package board

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"justin/internal/assistant/assistanttest"
	"justin/internal/board/page"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/internal/test/loopback"
)

func (w world) token() string { return w.link[strings.LastIndex(w.link, "=")+1:] }

func TestWithoutTheTokenNothingIsShownOrDone(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("Hello.")))
	stranger := &visitor{t: t, client: loopback.Client(), root: w.root}
	for _, path := range []string{"/", "/board", w.home(), "/events", "/memory", "/?token=wrong", "/?token="} {
		lacks(t, stranger.want(stranger.get(path), http.StatusUnauthorized).body, w.token(), digest(w.token()))
	}
	stranger.want(stranger.compose(w.home()+"/messages", fields{"text": "Hi"}), http.StatusUnauthorized)

	script := stranger.request(http.MethodGet, w.root+"/board", nil)
	script.Header.Set("Authorization", "Bearer "+w.token())
	stranger.want(stranger.send(script), http.StatusOK)
}

func TestTheTokenStaysWithTheBoard(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("Hello.")))
	if info, err := os.Stat(filepath.Join(w.Dir, "state", tokenFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file is %v, %v", info, err)
	}
	landed := w.send(w.request(http.MethodGet, w.link, nil))
	lacks(t, landed.url+landed.body, w.token())
	lacks(t, w.Accounts.Link(chat.Address{Account: Account, Chat: "main"}), w.token(), digest(w.token()))

	preview := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header) }))
	defer preview.Close()
	lacks(t, w.send(w.request(http.MethodGet, preview.URL+"/", nil)).body, w.token())

	w.say(w.home(), "My board is at "+w.link+" and "+w.root)
	lacks(t, w.Asked("My board is at").Prompt(), w.token(), digest(w.token()))
}

func TestOtherHostsAndOriginsAreRefused(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("Hello.")))
	for host, status := range map[string]int{"localhost:8080": http.StatusOK, "[::1]": http.StatusOK, "board.example": http.StatusMisdirectedRequest} {
		r := w.request(http.MethodGet, w.root+"/board", nil)
		r.Host = host
		r.Header.Set("Authorization", "Bearer "+w.token())
		w.want(w.send(r), status)
	}
	for header, value := range map[string]string{"Origin": "http://site.example", "Sec-Fetch-Site": "same-site"} {
		r := w.form(w.home()+"/commands", "line", "stop")
		r.Header.Set(header, value)
		w.want(w.send(r), http.StatusForbidden)
	}
	holds(t, w.get("/board").header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
}

func TestWhatAModelWritesStaysText(t *testing.T) {
	t.Parallel()
	const markup = `<script>alert(1)</script>`
	w := start(t, modeltest.Sequence(
		modeltest.Use("ticket_create", modeltest.Args{"mindset": "sysadmin", "title": markup, "body": markup}),
		modeltest.Say(markup+" ![x](https://site.example/pixel.png) [y](javascript:alert(1))")))
	w.say(w.home(), markup)
	w.WaitIdle()
	for _, path := range []string{w.home(), "/board", "/tickets/1", "/board?mindset=" + url.QueryEscape(markup)} {
		page := w.want(w.get(path), http.StatusOK).body
		holds(t, page, "&lt;script&gt;")
		lacks(t, page, markup, `src="https`, `href="javascript`)
	}
}

func TestAFileIsOnlyEverSaved(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("Hello.")))
	var id int
	w.Do(func(tx *journal.Tx) {
		tx.Notify(journal.Owner, journal.Output{Key: "file", Extras: journal.Extras{File: &chat.File{Name: `my "site".html`, Data: []byte("<h1>Hi</h1>")}}})
		id = journal.Get[int](tx, "SELECT id FROM outbox WHERE key = 'file'")
	})
	path := fmt.Sprint("/files/", id)
	holds(t, w.page(w.home()), path, `my "site".html`)
	file := w.get(path)
	holds(t, fmt.Sprint(file.header, file.body), `attachment; filename="my \"site\".html"`, "application/octet-stream", "<h1>Hi</h1>")
}

func TestOnlyWhatIsTheOwnersToReadIsShown(t *testing.T) {
	t.Parallel()
	w := start(t, func(r modeltest.Request) modeltest.Reply {
		if len(r.Results()) == 0 {
			return modeltest.Use("remind", modeltest.Args{"text": "About " + r.Input()[strings.Index(r.Input(), "\n")+1:], "in": "80d"})
		}
		return modeltest.Say("Noted.")
	})
	member := w.Chat.Allow("Member")
	w.Reconfigure()
	w.Chat.DM(member).Say("a private matter")
	w.WaitIdle()
	w.Chat.DM(assistanttest.Owner).Say("my own matter")
	w.WaitIdle()
	var hidden []string
	w.Do(func(tx *journal.Tx) {
		private := journal.Get[journal.ConversationID](tx, "SELECT id FROM conversations WHERE audience > 1")
		tx.Say(journal.Output{Conversation: private, Key: "file", Extras: journal.Extras{File: &chat.File{Name: "private.txt", Data: []byte("x")}}})
		stranger := tx.AddConversation(journal.Conversation{Kind: chat.Direct, Audience: journal.Owner, Address: chat.Address{Account: w.Chat.Account(), Chat: "stranger"}})
		hidden = []string{page.Path(tx, private), page.Path(tx, stranger.ID),
			fmt.Sprint("/files/", journal.Get[int](tx, "SELECT id FROM outbox WHERE key = 'file'")),
			fmt.Sprint("/results/", journal.Get[int](tx, "SELECT id FROM entries WHERE conversation = ? AND role = 'tool'", private))}
		tx.Notify(tx.Conversation(private).Audience, journal.Output{Text: "a private notice"})
		tx.Notify(journal.Owner, journal.Output{Text: "my own notice"})
	})
	for _, path := range hidden {
		w.want(w.get(path), http.StatusNotFound)
		lacks(t, w.page("/board"), path+`"`)
	}
	w.want(w.compose(hidden[0]+"/messages", fields{"text": "Hi"}), http.StatusNotFound)
	w.want(w.send(w.form("/reminders/1/cancel", "", "")), http.StatusUnprocessableEntity)
	shown := w.page("/reminders") + w.page(w.home())
	holds(t, shown, "Direct messages", "About my own matter", "my own notice")
	lacks(t, shown, "a private")
	w.want(w.get("/memory?mindset=tm-member"), http.StatusNotFound)
}

func TestHealthAndMetricsHoldNoText(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("The answer.")))
	w.Chat.Forum("dev").Post("The title", "The question").Tagged(chat.Review)
	monitor := &visitor{t: t, client: loopback.Client(), root: w.origin}
	holds(t, monitor.page("/healthz"), "ok")
	metrics := monitor.page("/metrics")
	holds(t, metrics, "# TYPE justin_tickets gauge\n", `justin_tickets{status="review"} 1`, `justin_account_online{account="discord/default"} 1`,
		`justin_today_calls{model="test/scripted"} 1`)
	lacks(t, metrics, "The answer", "The title", "The question", w.token())

	w.Chat.Disconnect()
	if err := w.Accounts.Until(t.Context(), func() bool { return !w.Accounts.State(w.Chat.Account()).Online }); err != nil {
		t.Fatal(err)
	}
	holds(t, monitor.page("/healthz"), "degraded")
	holds(t, w.page("/health"), "discord/default", "Trying again")
}

func TestMetricsNeedTheTokenFromAnotherMachine(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("Hello.")))
	s := newSite(w.Accounts.State(Account).Adapter.(*Server), w.Intake.Sink(Account), credentials{token: w.token()})
	for token, status := range map[string]int{"wrong": http.StatusUnauthorized, w.token(): http.StatusOK} {
		r, answer := httptest.NewRequest(http.MethodGet, w.origin+"/metrics", nil), httptest.NewRecorder() // in process, from a made-up peer
		r.Header.Set("Authorization", "Bearer "+token)
		if s.ServeHTTP(answer, r); answer.Code != status {
			t.Errorf("it answered %d, not %d", answer.Code, status)
		}
	}
}
