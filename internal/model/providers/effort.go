package providers

import (
	"regexp"

	"justin/internal/model"
	"justin/internal/model/wire"
)

// Patterns for the IDs of Claude's generations.
const (
	budgetedClaude = `claude-(3|\w+-4($|[-.][015]($|\D)|-20))` // is given a number of tokens to think in
	bindingClaude  = `claude-[a-z]+-(5-\d($|-)|[6-9])`         // binds its thinking to what precedes it
)

// families gives the effort that models take, by the first pattern that fits.
var families = [...]struct {
	pattern     string
	least, most model.Effort
}{
	{`claude-(\w+-4|haiku|(sonnet|opus)-5$)`, wire.NoEffort, model.EffortMax},
	{`claude-`, model.EffortLow, model.EffortMax},
	{`gpt-[34]|chat-latest`, "", ""},
	{`gpt-5\.1`, wire.NoEffort, model.EffortHigh},
	{`gpt-5\.[2-5]|grok-4\.3`, wire.NoEffort, wire.ExtraHigh},
	{`gpt-(5\.6|6-sol|.*-(luna|terra))`, wire.NoEffort, model.EffortMax},
	{`gpt-[6-9]`, model.EffortLow, model.EffortMax},
	{`grok-(4\.[5-9]|[5-9])`, model.EffortLow, wire.ExtraHigh},
	{`gemini-2\.5-flash`, wire.NoEffort, model.EffortHigh},
	{`gemini-|gpt-(5|oss)|(^|/)o[34]`, model.EffortLow, model.EffortHigh},
}

// efforts is what a model takes. One of an unknown family is sent none, unless
// its server translates effort for every model.
func (p provider) efforts(id string) wire.Efforts {
	for _, family := range families {
		if matches(family.pattern, id) {
			return wire.Efforts{Least: family.least, Most: family.most}
		}
	}
	if p.API == Ollama || p.name == "openrouter" {
		return wire.Efforts{Least: wire.NoEffort, Most: model.EffortHigh}
	}
	return wire.Efforts{}
}

func matches(pattern, id string) bool { return regexp.MustCompile(pattern).MatchString(id) }
