package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"

	"justin/internal/assistant/assistanttest"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/internal/sandbox"
	"justin/internal/sandbox/network"
	"justin/internal/test/cputime"
	"justin/internal/test/prereq"
	"justin/internal/tools"
	"justin/internal/turn"
)

const (
	isolated = "JUSTIN_TEST_ISOLATED"
	password = "correct horse battery"
)

// TestMain runs the tests again in a network of their own, which has only loopback.
func TestMain(m *testing.M) {
	sandbox.Main()
	if os.Getenv(isolated) == "" {
		again := exec.Command("/proc/self/exe", os.Args[1:]...)
		again.Env = []string{isolated + "=1", "PATH=/usr/bin:/bin:/usr/sbin:/sbin", "HOME=/nonexistent", "CI=" + os.Getenv("CI")}
		again.Stdout, again.Stderr, again.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
		if _ = again.Run(); again.Process != nil {
			os.Exit(again.ProcessState.ExitCode())
		}
	}
	os.Exit(m.Run())
}

// visitor calls the tool as one mindset in one conversation.
type visitor struct {
	testing.TB
	*assistanttest.World
	pool         *Pool
	site, other  string
	mindset      journal.MindsetID
	conversation journal.ConversationID
	page         string
}

func visit(t testing.TB) *visitor {
	prereq.Programs(t, "chromium", "ip")
	prereq.Check(t, os.Getenv(isolated) != "", "only root can make a network namespace")
	if err := exec.Command("ip", "link", "set", "lo", "up").Run(); err != nil {
		t.Fatal(err)
	}
	prereq.Check(t, sandbox.Available(), sandbox.ErrUnavailable)
	v := &visitor{TB: t, World: assistanttest.Start(t, modeltest.Sequence()), mindset: "design-engineer", conversation: 1}
	v.site, v.other = v.serve(), strings.Replace(v.serve(), "127.0.0.1", "localhost", 1)
	v.Secrets.Add(password, "8642")
	v.pool = &Pool{Secrets: v.Secrets, Settings: func(scope *tools.Scope) (sandbox.Spec, []Login, error) {
		rule, err := network.Parse(strings.TrimPrefix(v.site, "http://"), strings.TrimPrefix(v.other, "http://"))
		rule.Servers = sandbox.ServersOf(filepath.Join(v.Dir, "state/homes", string(scope.Mindset.ID)))
		spec := sandbox.Spec{Dir: filepath.Join(v.Dir, "state/browser", string(scope.Mindset.ID)), Hidden: []string{v.Dir}, Network: rule}
		return spec, []Login{{"SHOP", v.site, password}, {"PIN", v.site, "8642"}}, err
	}}
	t.Cleanup(func() {
		for _, b := range v.pool.browsers.Range {
			b.(*browser).Wait()
		}
	})
	return v
}

func (v *visitor) serve() string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, err := r.Cookie("session")
		switch path := r.URL.Path; {
		case path == "/login" && r.FormValue("user") == "olive" && r.FormValue("password") == password:
			http.SetCookie(w, &http.Cookie{Name: "session", Value: "1"})
			http.Redirect(w, r, "/", http.StatusSeeOther)
		case path == "/order":
			file, header, _ := r.FormFile("file")
			content, _ := io.ReadAll(file)
			fmt.Fprintln(w, "Ordered", r.FormValue("note"), r.FormValue("size"), r.FormValue("gift"), r.FormValue("day"), header.Filename, string(content))
		case path == "/receipt":
			w.Header().Set("Content-Disposition", `attachment; filename="receipt.txt"`)
			fmt.Fprint(w, "Paid")
		case path == "/framed":
			fmt.Fprintf(w, `<iframe src="%s/leaky"></iframe>`, v.other)
		case path == "/leaky":
			fmt.Fprint(w, `<input aria-label=Name><input aria-label=Password type=password
				oninput="echo.textContent='Got '+this.value; console.error('bad '+this.value); alert(this.value)"><p id=echo>`)
		case path == "/long":
			fmt.Fprint(w, strings.Repeat("<p>A line of the long page</p>", 400), "<p>The end")
		case path == "/rows":
			rows, _ := strconv.Atoi(r.FormValue("n"))
			fmt.Fprint(w, "<h1>Orders</h1>", strings.Repeat("<p>An order of tea <a href=/>Details</a> <button>Cancel</button></p>", rows))
		case path == "/noisy":
			_, _ = io.WriteString(w, `<img src=/missing><script>console.log("fine"); console.error("%cSaving %s failed:", "color: red", "cart", 7, null, {code: 42});
				throw new Error("broken")</script>`)
		case path == "/missing":
			http.NotFound(w, r)
		case path == "/keys":
			fmt.Fprint(w, `<input aria-label=First><p id=echo><script>onkeyup = e => echo.append(e.key + e.keyCode + "@" + innerWidth + " ")</script>`)
		case path == "/hanging":
			fmt.Fprint(w, `<button onclick="for (;;);">Hang</button>`)
		case err != nil:
			fmt.Fprint(w, `<form action=/login method=post><label>User <input name=user value=x></label><label>Password <input type=password name=password></label><button>Log in</button></form>`)
		default:
			fmt.Fprint(w, `<form action=/order method=post enctype=multipart/form-data><textarea aria-label=Note name=note></textarea>
				<select aria-label=Size name=size><option>Small<option value=l>Large</select><label><input type=checkbox name=gift>Gift</label>
				<input type=date name=day aria-label=Delivery><input type=file name=file aria-label=Design><button>Order</button></form>
				<a href=/receipt>Receipt</a> <a href=/long target=_blank>Terms</a><script>missing()</script>`)
		}
	}))
	v.Cleanup(server.Close)
	return server.URL
}

func (v *visitor) tool() turn.Tool {
	roster := v.Settings().Roster
	scope := &tools.Scope{Journal: v.Journal, Roster: roster}
	for _, m := range roster.Mindsets {
		if m.ID == v.mindset {
			scope.Mindset = m
		}
	}
	return v.pool.Tools(v.Context(), scope)[0]
}

// do makes a call, whose result or error must hold each of wants, and never the password.
func (v *visitor) do(r request, wants ...string) {
	v.Helper()
	var call turn.Call
	args, _ := json.Marshal(r)
	call.Args, call.Turn.Conversation.ID = args, v.conversation
	result, err := v.tool().Run(v.Context(), call)
	if err != nil {
		result.Text = "error: " + err.Error()
	} else if len(result.Media) == 0 {
		v.page = result.Text
	}
	if strings.Contains(result.Text, password) {
		v.Fatalf("%s gave the password away:\n%s", args, result.Text)
	}
	for _, want := range wants {
		if !strings.Contains(result.Text, want) {
			v.Fatalf("%s gave\n%.3000s\nwant %q", args, result.Text, want)
		}
	}
}

// await reads the page until it has a text.
func (v *visitor) await(text string) {
	v.Helper()
	for tries := 0; tries < 100 && !strings.Contains(v.page, text); tries++ {
		v.do(request{Action: "read"})
	}
	if !strings.Contains(v.page, text) {
		v.Fatalf("no %q in\n%s", text, v.page)
	}
}

func (v *visitor) ref(line string) cdp.BackendNodeID {
	v.Helper()
	found := regexp.MustCompile(`\[(\d+)\] ` + line).FindStringSubmatch(v.page)
	if found == nil {
		v.Fatalf("no %s in\n%s", line, v.page)
	}
	number, _ := strconv.Atoi(found[1])
	return cdp.BackendNodeID(number)
}

func (v *visitor) browser() *browser {
	stored, _ := v.pool.browsers.Load(v.mindset)
	return stored.(*browser)
}

func TestLogsInAndFillsAForm(t *testing.T) {
	v := visit(t)
	v.do(request{Action: "open", Text: v.site}, `textbox "User"`)
	user := v.ref(`textbox "User"`)
	v.do(request{Action: "type", Ref: user, Text: "olive"}, `= "olive"`)
	v.do(request{Action: "type", Ref: v.ref(`textbox "Password"`), Secret: "SHOP"}, "•••")
	v.do(request{Action: "press", Text: "Enter"})
	v.await("missing is not defined")
	v.do(request{Action: "click", Ref: 99999}, "is not on this page")
	v.do(request{Action: "type", Ref: v.ref(`textbox "Note"`), Text: "Soon"}, `= "Soon"`)
	v.do(request{Action: "type", Ref: v.ref(`\w+ "Delivery"`), Text: "2030-01-31"}, "2030-01-31")
	v.do(request{Action: "select", Ref: v.ref("combobox"), Text: "Huge"}, "one of: Small, Large")
	v.do(request{Action: "select", Ref: v.ref("combobox"), Text: "Large"}, `= "Large"`)
	v.do(request{Action: "click", Ref: v.ref("checkbox")}, `"Gift" checked`)
	v.WriteFile("workspaces/design-engineer/logo.txt", "A logo")
	v.WriteFile("workspaces/sysadmin/notes.txt", "Not yours")
	v.do(request{Action: "upload", Ref: v.ref(`button "Design`), Text: "../sysadmin/notes.txt"}, "outside your workspace")
	v.do(request{Action: "upload", Ref: v.ref(`button "Design`), Text: "logo.txt"}, "logo.txt")
	v.do(request{Action: "click", Ref: v.ref(`link "Receipt"`)})
	v.await("/files/receipt.txt")
	v.do(request{Action: "screenshot", Width: 390}, "/files/screenshot.jpg")
	const files = "workspaces/design-engineer/files/"
	if v.ReadFile(files+"receipt.txt") != "Paid" || http.DetectContentType([]byte(v.ReadFile(files+"screenshot.jpg"))) != "image/jpeg" {
		t.Error("the download or the screenshot was not saved")
	}
	v.do(request{Action: "click", Ref: v.ref(`link "Terms"`)}, "new tab", v.site+"/long")
	v.do(request{Action: "click", Ref: v.ref(`button "Order"`)})
	v.await("Ordered Soon l on 2030-01-31 logo.txt A logo")

	v.conversation = 2
	v.do(request{Action: "read"}, "no page is open")
	v.do(request{Action: "open", Text: v.site}, `button "Order"`)
	v.do(request{Action: "open", Text: v.site + "/long"}, "use offset 10000")
	v.do(request{Action: "read", Offset: pageSize}, "The end")
	v.conversation = 1
	v.do(request{Action: "read"}, "Ordered")

	v.browser().idle.Reset(0)
	v.browser().process.Wait()
	v.do(request{Action: "open", Text: v.site}, `button "Order"`)
	v.mindset = "sysadmin"
	v.do(request{Action: "open", Text: v.site}, `textbox "User"`)
}

func TestKeepsToItsLimits(t *testing.T) {
	v := visit(t)
	for _, address := range []string{"file://" + v.Dir, "chrome://version", "javascript:1", "view-source:" + v.site, "data:text/html,hi"} {
		v.do(request{Action: "open", Text: address}, "starts with http")
	}
	v.do(request{Action: "open", Text: v.serve()}, "takes a grant")
	v.do(request{Action: "open", Text: v.site + "/framed"}, v.other+"/leaky")
	v.do(request{Action: "type", Ref: v.ref(`textbox "Password"`), Secret: "SHOP"}, "SHOP@"+v.other+" is not granted")
	v.do(request{Action: "click", Ref: v.ref(`textbox "Name"`)}, "/framed")
	v.do(request{Action: "open", Text: v.site + "/leaky"}, "Password")
	field := v.ref(`textbox "Password"`)
	v.do(request{Action: "type", Ref: field, Secret: "OTHER"}, "is not granted")
	v.do(request{Action: "type", Ref: field, Secret: "PIN"}, "too short")
	v.do(request{Action: "type", Ref: v.ref(`textbox "Name"`), Secret: "SHOP"}, "only into a password field")
	v.do(request{Action: "type", Ref: field, Secret: "SHOP"}, "Got [redacted]", "dialog: [redacted]")
	v.await("Console: bad [redacted]")
	v.do(request{Action: "screenshot"}, "holds a secret")
	v.do(request{Action: "fill", Ref: field, Text: "x"}, "nothing was done", "open, read, click")
	v.do(request{Action: "press", Text: "Backspace"}, "must be Enter")
	if sockets, _ := filepath.Glob(v.Dir + "/state/browser/*/tmp/*/SingletonSocket"); len(sockets) > 0 {
		t.Errorf("commands could give orders at %v", sockets)
	}

	// The mindset's own server takes no grant, and Chromium starts again after it dies.
	prereq.Programs(t, "/usr/bin/python3")
	v.WriteFile("workspaces/design-engineer/index.html", "<h1>Built</h1>")
	output, stdout := io.Pipe()
	server, err := sandbox.Start(t.Context(), sandbox.Spec{Argv: []string{"/usr/bin/python3", "-m", "http.server", "-b", "127.0.0.1", "8123"},
		Confined: true, Dir: v.Dir + "/workspaces/design-engineer", Cache: v.Dir + "/state/homes/design-engineer", Streams: sandbox.Streams{Stdout: stdout}})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Stop()
	_, _ = output.Read(make([]byte, 1))
	go func() { _, _ = io.Copy(io.Discard, output) }()
	v.browser().process.Stop()
	<-v.browser().ctx.Done()
	v.do(request{Action: "open", Text: "http://127.0.0.1:8123"}, `heading "Built"`)
	if strings.Contains(v.page, "Console:") {
		t.Errorf("a page without an icon is said to have an error:\n%s", v.page)
	}
}

func TestTellsOfErrorsAndPressesKeys(t *testing.T) {
	v := visit(t)
	v.do(request{Action: "open", Text: v.site + "/noisy"})
	told := v.page
	for tries := 0; tries < 100 && strings.Count(told, "Console:") < 3; tries++ {
		v.do(request{Action: "read"})
		told += v.page
	}
	v.Has(told, "Console: Saving cart failed: 7 null {code: 42} ("+v.site+"/noisy)", "Console: Uncaught Error: broken (", "404 (Not Found) ("+v.site+"/missing)")
	v.Lacks(told, "fine")

	v.do(request{Action: "open", Text: v.site + "/keys", Width: 390}, "First")
	field := v.ref("textbox")
	for _, key := range []string{"Enter13", "Escape27", "PageUp33", "PageDown34", "ArrowLeft37", "ArrowUp38", "ArrowRight39", "ArrowDown40"} {
		v.do(request{Action: "press", Ref: field, Text: key[:len(key)-2]}, key+"@390")
	}
}

func TestAPageThatHangsIsClosed(t *testing.T) {
	v := visit(t)
	v.do(request{Action: "open", Text: v.site + "/hanging"}, "Hang")
	var call turn.Call
	call.Args, _ = json.Marshal(request{Action: "click", Ref: v.ref("button")})
	call.Turn.Conversation.ID = v.conversation
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	if _, err := v.tool().Run(ctx, call); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the click ended with %v", err)
	}
	v.do(request{Action: "read"}, "no page is open")
	v.do(request{Action: "open", Text: v.site}, `textbox "User"`)
	for tries := 0; slices.Contains(v.addresses(), v.site+"/hanging"); tries++ {
		if tries == 600 {
			t.Fatal("Chromium still has the page")
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// addresses lists what Chromium has open.
func (v *visitor) addresses() (urls []string) {
	targets, err := chromedp.Targets(v.browser().ctx)
	if err != nil {
		v.Fatal(err)
	}
	for _, target := range targets {
		urls = append(urls, target.URL)
	}
	return urls
}

func TestTheDefinitionIsSmall(t *testing.T) {
	tool := visit(t).tool()
	size := len(tool.Name) + len(tool.Description) + len(tool.Schema)
	if t.Log(size); size >= 1200 {
		t.Errorf("the definition has %d bytes", size)
	}
	if t.Setenv("PATH", t.TempDir()); len(new(Pool).Tools(t.Context(), nil)) > 0 {
		t.Error("it is offered without Chromium")
	}
}

func TestABrowserInstalledLaterIsFoundAtAReload(t *testing.T) {
	dir, pool := t.TempDir(), new(Pool)
	t.Setenv("PATH", dir)
	before := pool.Installed()
	if err := os.WriteFile(dir+"/chromium", nil, 0o700); err != nil {
		t.Fatal(err)
	}
	if before || pool.Installed() {
		t.Error("PATH is searched at each turn")
	}
	commit, err := pool.Feature().Prepare(nil)
	if err != nil {
		t.Fatal(err)
	}
	if commit(); !pool.Installed() {
		t.Error("it is not found after a reload")
	}
}

func BenchmarkFirstPage(b *testing.B) {
	v := visit(b)
	for b.Loop() {
		v.do(request{Action: "open", Text: v.site}, `textbox "User"`)
		b.StopTimer()
		v.browser().Wait()
		b.StartTimer()
	}
}

// BenchmarkRead reads a page that is open. Its CPU time is justin's, without Chromium's.
func BenchmarkRead(b *testing.B) {
	for _, rows := range []int{300, 3000} {
		b.Run(fmt.Sprint(rows, " rows"), func(b *testing.B) {
			v := visit(b)
			v.do(request{Action: "open", Text: fmt.Sprint(v.site, "/rows?n=", rows)}, "Orders")
			defer cputime.Measure(b)()
			for b.Loop() {
				v.do(request{Action: "read"}, "Orders")
			}
		})
	}
}
