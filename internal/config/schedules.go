package config

import (
	"fmt"
	"time"

	"justin/internal/feature/schedules"
	"justin/internal/journal"
	"justin/scheduler"
)

const minutesPerDay = 24 * 60

// readHeartbeat returns a mindset's heartbeat, and whether it is on.
func (r *reader) readHeartbeat(mindset journal.MindsetID, v value) (schedules.Job, bool) {
	hours := v.Get("activeHours")
	beat := schedules.Job{Name: "heartbeat of " + string(mindset), Mindset: mindset, Action: schedules.Heartbeat, Text: v.Get("prompt").Text()}
	beat.Rule = scheduler.Rule{
		Every: interval(v.Get("every"), 30*time.Minute),
		Hours: scheduler.Hours{Start: timeOfDay(hours.Get("start"), 0), End: timeOfDay(hours.Get("end"), minutesPerDay)},
		Zone:  r.zone(hours.Get("timezone"), r.Zone).String(),
	}
	target := readService(v.Get("target"), "owner", "last", "none")
	beat.Model, beat.Effort = r.jobModel(v)
	beat.Silent = target == "none"
	beat.To = r.destination(v, mindset, serviceOf(string(target)))
	beat.To.Owner = beat.To.Owner || target != "" && beat.To.Chat == "" && beat.To.User == ""
	return beat, v.IsSet() && beat.Rule.Every != 0 && beat.Rule.Hours.Start != beat.Rule.Hours.End
}

// interval reads the time between runs, of which zero means never.
func interval(v value, otherwise time.Duration) time.Duration {
	every := v.Duration(otherwise, time.Minute)
	if every > 0 && every < time.Second {
		v.Reject("is less than a second")
	}
	return every
}

// timeOfDay reads "08:30" as minutes after midnight.
func timeOfDay(v value, otherwise int) int {
	switch v.Text() {
	case "":
		return otherwise
	case "24:00":
		return minutesPerDay
	}
	t, err := time.Parse("15:04", v.Text())
	if err != nil {
		v.Reject(`is not a time of day, such as "08:30" or "22:00"`)
	}
	return t.Hour()*60 + t.Minute()
}

func (r *reader) readJobs(list value) {
	lines := map[string]int{}
	for _, v := range list.Items() {
		if v.Off() {
			continue
		}
		job := schedules.Job{
			Name:    "job " + v.Get("id").Need("give the job a name of its own, such as id: weekly-report"),
			Rule:    readRule(v, r.zone(v.Get("tz"), r.Zone)),
			Mindset: r.mindset(v.Get("mindset").Or(v.Get("agentId"))),
			Action:  schedules.Work,
			Title:   v.Get("title").Text(),
			Text:    v.Get("text").Need("say what to post or do"),
			Command: v.Get("command").Raw(), // its $NAMES are the shell's
		}
		if job.Command != "" && v.Get("at").IsSet() {
			v.Get("command").Fail("a watch repeats: give it every or cron")
		}
		job.Model, job.Effort = r.jobModel(v)
		job.To = r.readDestination(v.Get("destination"), job.Mindset)
		if line, taken := lines[job.Name]; taken {
			v.Get("id").Fail("already used on line %d", line)
		}
		lines[job.Name] = v.Line()
		if job.Title != "" {
			job.Action = schedules.Ticket
		}
		job.Action = choose(v.Get("action"), job.Action, schedules.Post, schedules.Work, schedules.Ticket)
		if job.Action == schedules.Ticket {
			v.Get("title").Need("a ticket needs one")
		}
		r.Jobs = append(r.Jobs, job)
	}
}

// readDestination reads a destination section, or just its "to".
func (r *reader) readDestination(v value, mindset journal.MindsetID) schedules.Destination {
	if v.IsScalar() {
		v = v.Under("to")
	}
	channel := v.Get("channel")
	service := readService(channel)
	if channel.IsSet() && service == "" {
		channel.Reject("is not a service that justin connects to")
	}
	return r.destination(v, mindset, service)
}

func readRule(v value, zone *time.Location) scheduler.Rule {
	rule := scheduler.Rule{Zone: zone.String()}
	expr, every, at := v.Get("cron"), v.Get("every"), v.Get("at")
	switch {
	case expr.IsSet() && !every.IsSet() && !at.IsSet():
		rule.Cron = expr.Text()
		if _, err := scheduler.ParseCron(rule.Cron); err != nil {
			expr.Reject("%v", err)
		}
	case every.IsSet() && !expr.IsSet() && !at.IsSet():
		if rule.Every = interval(every, 0); rule.Every == 0 {
			every.Reject("is no interval; to pause the job, write enabled: false")
		}
	case at.IsSet() && !expr.IsSet() && !every.IsSet():
		var ok bool
		if rule.At, ok = scheduler.ParseDate(at.Text(), zone); !ok {
			at.Reject(`is not a date and time, such as "2030-01-31 09:00"`)
		}
	default:
		v.Fail("needs exactly one of cron, every and at")
	}
	return rule
}

func (r *reader) readDigest(v value) {
	if v.IsSet() && !v.Off() {
		at, mindset := timeOfDay(v.Get("at"), 8*60)%minutesPerDay, r.mindset(value{})
		r.Jobs = append(r.Jobs, schedules.Job{Name: "digest", Mindset: mindset, Action: schedules.Digest,
			Rule: scheduler.Rule{Cron: fmt.Sprintf("%d %d * * *", at%60, at/60), Zone: r.zone(v.Get("tz"), r.Zone).String()},
			To:   r.readDestination(v.Get("destination"), mindset)})
	}
}
