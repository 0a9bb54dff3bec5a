package openclaw

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"justin/internal/config"
)

// quietly ends the text of a job whose answer OpenClaw sent nowhere.
const quietly = "\n\nUnless something needs a person, answer with just NO_REPLY."

func (im *importer) carryJobs() {
	var jobs []*node
	for _, row := range im.state(`SELECT job_json FROM cron_jobs ORDER BY rowid`) {
		jobs = append(jobs, im.stored(row[0]))
	}
	if len(jobs) == 0 {
		store := im.optional(cmp.Or(im.locate(im.root.text("cron", "store")), im.Source+"/cron/jobs.json"))
		jobs = cmp.Or(store.get("jobs"), store).list()
	}
	carried, ids := list[string](), map[string]bool{}
	for _, job := range jobs {
		name := cmp.Or(job.text("name"), job.text("id"), job.text("jobId"))
		id := unique(cmp.Or(slug(name), slug(job.text("id")), "job"), "-", func(id string) bool { return ids[id] })
		out, why := im.job(id, job)
		if why != "" {
			im.skip("the job "+name, "%s", why)
		} else if out != nil {
			carried.items, ids[id] = append(carried.items, out), true
		}
	}
	if !carried.empty() {
		im.root.set("jobs", carried)
	}
}

// job converts one job, or says why it cannot.
func (im *importer) job(id string, job *node) (out *node, why string) {
	payload := job.get("payload")
	words := cmp.Or(payload.text("message"), payload.text("text"), job.text("message"))
	a, known := im.mindset(job.text("agentId"))
	switch {
	case payload.text("kind") == "heartbeat":
		return nil, ""
	case job.get("declarationKey") != nil:
		return nil, "it is OpenClaw's own housekeeping"
	case words == "" || job.get("trigger") != nil:
		return nil, "justin's jobs give a mindset some text, and run no command or script"
	case !known:
		return nil, "its agent is not a mindset; a member can set a reminder instead"
	}
	out = object().set("id", text(id))
	if job.text("enabled") == "false" {
		out.set("enabled", flag(false))
	}
	if why := im.schedule(out, job); why != "" {
		return nil, why
	}
	if mode := job.text("delivery", "mode"); mode == "none" || mode == "webhook" || payload.text("deliver") == "false" {
		words += quietly
		im.differs("jobs that announced nothing", "they are told to stay silent unless a person is needed, and call no webhook")
	}
	if cmp.Or(payload.get("model"), job.get("model")) != nil {
		im.differs("the job "+id, "it runs on its mindset's model")
	}
	if tools := payload.get("toolsAllow").texts(); len(tools) > 0 && !slices.Contains(tools, "*") {
		im.differs("the job "+id, "it has all of its mindset's tools")
	}
	return out.set("mindset", text(a.id)).set("destination", destination(job)).set("text", text(config.Escape(words))), ""
}

func (im *importer) schedule(out, job *node) (why string) {
	const day = 24 * time.Hour
	schedule := job.get("schedule")
	milliseconds := func(key string) int64 {
		n, _ := strconv.ParseFloat(schedule.text(key), 64)
		return int64(n)
	}
	every, anchor := time.Duration(milliseconds("everyMs"))*time.Millisecond, time.UnixMilli(milliseconds("anchorMs")).UTC()
	switch fields := strings.Fields(cmp.Or(schedule.text("expr"), schedule.text("cron"), schedule.text())); {
	case len(fields) > 0:
		if len(fields) == 6 && strings.Trim(fields[0], "0123456789") == "" {
			fields = fields[1:]
		}
		// OpenClaw reads an expression with no zone in the host's, not the user's.
		out.set("cron", text(strings.Join(fields, " "))).set("tz", text(cmp.Or(schedule.text("tz"), "local")))
	case schedule.get("anchorMs") != nil && (every == day || every == 7*day):
		weekday := "*"
		if every > day {
			weekday = strconv.Itoa(int(anchor.Weekday()))
		}
		out.set("cron", text(fmt.Sprintf("%d %d * * %s", anchor.Minute(), anchor.Hour(), weekday))).set("tz", text("UTC"))
	case every > 0:
		out.set("every", text(strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(every.String())))
	case schedule.get("at") != nil || schedule.get("atMs") != nil:
		at := cmp.Or(schedule.text("at"), time.UnixMilli(milliseconds("atMs")).UTC().Format(time.RFC3339))
		zone := cmp.Or(schedule.text("tz"), "UTC")
		if moment, ok := config.ParseMoment(at, time.UTC); ok && moment.Before(time.Now()) {
			return "its time has passed"
		}
		out.set("at", text(at)).set("tz", text(zone))
	default:
		return "justin has no such kind of schedule"
	}
	return ""
}

// destination returns where a job's answer went, if that can be told.
func destination(job *node) *node {
	origin := sessionPlace(cmp.Or(job.text("sessionKey"), strings.TrimPrefix(job.text("sessionTarget"), "session:")))
	setting := func(key string) *node {
		return cmp.Or(job.get("delivery", key), job.get("payload", key), job.get(key))
	}
	service := cmp.Or(setting("channel"), setting("provider"))
	if service.text() == "last" || service == nil {
		service = origin.get("channel")
	}
	place := object().set("channel", service).set("to", setting("to"))
	if place.get("to") == nil && origin.text("channel") == service.text() {
		place = origin
	}
	for _, key := range []string{"accountId", "threadId"} {
		place.set(key, cmp.Or(setting(key), place.get(key)))
	}
	return place
}

// sessionPlace reads agent:ID:SERVICE[:ACCOUNT]:KIND:PEER[:thread:ID].
func sessionPlace(key string) *node {
	parts, place := strings.Split(key, ":"), object()
	at := slices.IndexFunc(parts[min(3, len(parts)):], func(part string) bool {
		return slices.Contains([]string{"channel", "group", "direct", "dm"}, part)
	}) + 3
	if at < 3 || at == len(parts)-1 {
		return place
	}
	service, kind, peer := parts[2], parts[at], strings.Join(parts[at+1:], ":")
	peer, thread, _ := strings.Cut(peer, ":thread:")
	place.set("channel", text(service))
	if at == 4 {
		place.set("accountId", text(parts[3]))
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
	return place.set("to", text(kind+":"+peer)).set("threadId", text(thread))
}
