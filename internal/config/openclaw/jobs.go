package openclaw

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"justin/internal/config"
	"justin/internal/config/env"
	"justin/internal/sandbox"
	"justin/internal/text/document"
	"justin/scheduler"
)

// quietly ends the text of a job whose answer OpenClaw sent nowhere.
const quietly = "\n\nUnless something needs a person, answer with just NO_REPLY."

const toOwner = "to your DM if justin knows who you are (commands.ownerAllowFrom), or else to the local board"

func (im *importer) carryJobs() {
	var jobs []*document.Node
	for _, row := range im.state(`SELECT job_json FROM cron_jobs ORDER BY rowid`) {
		jobs = append(jobs, im.stored(row[0]))
	}
	if len(jobs) == 0 {
		store := im.optional(cmp.Or(im.locate(im.root.Text("cron", "store")), im.Source+"/cron/jobs.json"))
		jobs = cmp.Or(store.Get("jobs"), store).Items()
	}
	carried, ids := document.List[string](), map[string]bool{}
	for _, job := range jobs {
		name := cmp.Or(job.Text("name"), job.Text("id"), job.Text("jobId"))
		id := unique(cmp.Or(slug(name), slug(job.Text("id")), "job"), "-", func(id string) bool { return ids[id] })
		out, why := im.job(id, job)
		if why != "" {
			im.skip("the job "+name, "%s", why)
		} else if out != nil {
			carried.Append(out)
			ids[id] = true
		}
	}
	if !carried.Empty() {
		im.root.Set("jobs", carried)
	}
}

// job converts one job, or says why it cannot.
func (im *importer) job(id string, job *document.Node) (out *document.Node, why string) {
	payload := job.Get("payload")
	words := cmp.Or(payload.Text("message"), payload.Text("text"), job.Text("message"))
	if payload.Get("argv") != nil {
		words = "The result of " + id + " has changed."
	}
	a, known := im.mindset(job.Text("agentId"))
	switch {
	case payload.Text("kind") == "heartbeat":
		return nil, ""
	case job.Get("declarationKey") != nil:
		return nil, "it is OpenClaw's own housekeeping"
	case words == "" || job.Get("trigger") != nil:
		return nil, "justin's jobs run no script"
	case !known:
		return nil, "its agent is not a mindset; a member can set a reminder instead"
	}
	out = document.Mapping().Set("id", document.Text(id))
	if off(job) {
		disable(out)
	}
	if why := im.schedule(out, job); why != "" {
		return nil, why
	}
	place := destination(job)
	switch mode := job.Text("delivery", "mode"); {
	case mode == "webhook":
		place = document.Text("owner")
		im.switchOff(out, "the job "+id, "justin calls no webhook, so its answers would go "+toOwner)
	case mode == "none" || deliverySetting(job, "deliver").Text() == "false":
		place, words = document.Text("owner"), words+quietly
		im.differs("the job "+id, "it announced nothing, and now writes only if a person is needed, "+toOwner)
	case place.Text("to") == "":
		place.Set("to", document.Text("owner")).Set("threadId", nil)
		im.differs("the job "+id, "it named no chat, so it writes "+toOwner)
	}
	out.Set("model", cmp.Or(payload.Get("model"), job.Get("model"))).Set("effort", cmp.Or(payload.Get("thinking"), job.Get("thinking")))
	if cmp.Or(payload.Get("fallbacks"), payload.Get("timeoutSeconds"), payload.Get("lightContext"), job.Get("pacing")) != nil {
		im.differs("the job "+id, "it has its mindset's fallbacks, time and whole prompt, and keeps to its schedule, which may cost more")
	}
	switch tools := payload.Get("toolsAllow"); {
	case im.root.Text("cron", "enabled") == "false" || job.Text("sessionTarget") == "main" && payload.Text("kind") == "agentTurn":
		im.switchOff(out, "the job "+id, "OpenClaw did not run it")
	case tools != nil && !slices.Contains(tools.Texts(), "*"):
		im.switchOff(out, "the job "+id, "it would have all of its mindset's tools")
	case payload.Text("kind") == "systemEvent" && job.Text("wakeMode") == "next-heartbeat":
		im.switchOff(out, "the job "+id, "it waited for a heartbeat, and would now cost a turn of its own")
	case payload.Get("argv") != nil:
		out.Set("command", document.Text(strings.Join(names(payload.Get("argv").Texts(), sandbox.Quote), " "))).Set("action", document.Text("post"))
		im.switchOff(out, "the job "+id, "it would be a watch, which runs at once, in the sandbox, and posts only of a change")
	}
	return out.Set("mindset", document.Text(a.id)).Set("destination", place).Set("text", document.Text(env.Escape(words))), ""
}

func (im *importer) schedule(out, job *document.Node) (why string) {
	const day = 24 * time.Hour
	schedule := job.Get("schedule")
	milliseconds := func(key string) int64 {
		n, _ := strconv.ParseFloat(schedule.Text(key), 64)
		return int64(n)
	}
	every, anchor := time.Duration(milliseconds("everyMs"))*time.Millisecond, time.UnixMilli(milliseconds("anchorMs")).UTC()
	switch fields := strings.Fields(cmp.Or(schedule.Text("expr"), schedule.Text("cron"), schedule.Text())); {
	case len(fields) > 0:
		if len(fields) == 6 && strings.Trim(fields[0], "0123456789") == "" {
			fields = fields[1:]
		}
		// OpenClaw reads an expression with no zone in the host's, not the user's.
		out.Set("cron", document.Text(strings.Join(fields, " "))).Set("tz", document.Text(cmp.Or(schedule.Text("tz"), "local")))
	case schedule.Get("anchorMs") != nil && (every == day || every == 7*day):
		weekday := "*"
		if every > day {
			weekday = strconv.Itoa(int(anchor.Weekday()))
		}
		out.Set("cron", document.Text(fmt.Sprintf("%d %d * * %s", anchor.Minute(), anchor.Hour(), weekday))).Set("tz", document.Text("UTC"))
	case every > 0:
		out.Set("every", document.Text(strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(every.String())))
	case schedule.Get("at") != nil || schedule.Get("atMs") != nil:
		at := cmp.Or(schedule.Text("at"), time.UnixMilli(milliseconds("atMs")).UTC().Format(time.RFC3339))
		zone := cmp.Or(schedule.Text("tz"), "UTC")
		if moment, ok := scheduler.ParseDate(at, time.UTC); ok && moment.Before(time.Now()) {
			return "its time has passed"
		}
		out.Set("at", document.Text(at)).Set("tz", document.Text(zone))
	default:
		return "justin has no such kind of schedule"
	}
	return ""
}

// destination returns where a job's answer went, if that can be told.
func destination(job *document.Node) *document.Node {
	origin := sessionPlace(cmp.Or(job.Text("sessionKey"), strings.TrimPrefix(job.Text("sessionTarget"), "session:")))
	service := cmp.Or(deliverySetting(job, "channel"), deliverySetting(job, "provider"))
	if service.Text() == "last" || service == nil {
		service = origin.Get("channel")
	}
	place := document.Mapping().Set("channel", service).Set("to", deliverySetting(job, "to"))
	if place.Get("to") == nil && origin.Text("channel") == service.Text() {
		place = origin
	}
	for _, key := range []string{"accountId", "threadId"} {
		place.Set(key, cmp.Or(deliverySetting(job, key), place.Get(key)))
	}
	return place
}

// deliverySetting also looks where older jobs have it.
func deliverySetting(job *document.Node, key string) *document.Node {
	return cmp.Or(job.Get("delivery", key), job.Get("payload", key), job.Get(key))
}

// sessionPlace reads agent:ID:SERVICE[:ACCOUNT]:KIND:PEER[:thread:ID].
func sessionPlace(key string) *document.Node {
	parts, place := strings.Split(key, ":"), document.Mapping()
	at := slices.IndexFunc(parts[min(3, len(parts)):], func(part string) bool {
		return slices.Contains([]string{"channel", "group", "direct", "dm"}, part)
	}) + 3
	if at < 3 || at == len(parts)-1 {
		return place
	}
	service, kind, peer := parts[2], parts[at], strings.Join(parts[at+1:], ":")
	peer, thread, _ := strings.Cut(peer, ":thread:")
	place.Set("channel", document.Text(service))
	if at == 4 {
		place.Set("accountId", document.Text(parts[3]))
	}
	// A key is in lower case, which loses a Signal group's or a Teams chat's ID.
	switch {
	case service == "slack":
		peer = strings.ToUpper(peer)
	case service == "msteams" || service == "signal" && kind == "group":
		return place
	}
	if kind == "direct" || kind == "dm" {
		kind = "user"
	}
	return place.Set("to", document.Text(kind+":"+peer)).Set("threadId", document.Text(thread))
}

// noteIdleJobs names those that write through an account which is missing or off.
func (im *importer) noteIdleJobs() {
	for _, job := range im.loaded.Jobs {
		if to := job.To.Account; to.Service != "" && !slices.ContainsFunc(im.loaded.Accounts, func(a config.Account) bool { return a.Account == to }) {
			im.differs("the "+job.Name, "it does not run until the account %s is there and on", to)
		}
	}
}

// carryHooks makes a trigger of each path under hooks, with the same token.
func (im *importer) carryHooks() {
	if im.root.Text("hooks", "enabled") != "true" {
		return
	}
	hooks := im.root.Take("hooks")
	token := im.store("HOOKS_TOKEN", im.fetch(hooks.Get("token")))
	add := func(name string) *document.Node {
		return im.root.Section("triggers", name).Set("secret", reference(token))
	}
	add("wake")
	allowed := func(id string) bool {
		ids := hooks.Get("allowedAgentIds")
		return ids == nil || slices.Contains(ids.Texts(), "*") || slices.Contains(ids.Texts(), cmp.Or(id, im.agents[0].id))
	}
	if allowed("") {
		add("agent")
	}
	for _, mapping := range hooks.Get("mappings").Items() {
		if path := strings.Trim(mapping.Text("match", "path"), "/"); path == "" || slug(path) != path || cmp.Or(mapping.Get("transform"), mapping.Get("match", "source")) != nil {
			im.skip("the hook "+path, "a trigger has a plain name as its path, matches nothing else and runs no transform")
		} else if !allowed(mapping.Text("agentId")) {
			im.skip("the hook "+path, "allowedAgentIds left its agent out")
		} else {
			add(path).Set("mindset", document.Text(slug(mapping.Text("agentId")))).Set("prompt", document.Text(mapping.Text("messageTemplate")))
		}
	}
	im.differs("hooks", "each is a trigger at /hooks/NAME on justin's port, and opens a ticket on its mindset's model. A request cannot choose its agent, "+
		"a template is not filled in but followed by the payload, and presets and internal hooks are left out")
}
