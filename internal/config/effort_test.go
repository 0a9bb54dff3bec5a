package config_test

import (
	"fmt"
	"testing"
)

func TestEffortAndAJobsOwnModel(t *testing.T) {
	for text, want := range map[string]string{
		`agents: {list: [{id: main}, {id: pa}]}`:                                                    "low medium ",
		`agents: {defaults: {effort: off}, list: [{id: main}, {id: pa, thinkingDefault: xhigh}]}`:   "off high ",
		`agents: {defaults: {thinkingDefault: minimal}, list: [{id: main, effort: Max}, {id: pa}]}`: "max low ",
		"agents: {list: [{id: main, heartbeat: {model: ollama/tiny, effort: off}}]}\n" +
			"jobs: [{id: a, every: 1h, text: Look, model: openai/big}]": "low ollama/tiny:off openai/big: ",
	} {
		c, got := parse(t, text), ""
		for _, m := range c.Mindsets {
			got += string(m.Effort) + " "
		}
		for _, job := range c.Jobs {
			got += fmt.Sprintf("%s:%s ", job.Model, job.Effort)
		}
		equal(t, got, want)
	}
}
