package wire

import (
	"cmp"

	"justin/internal/model"
)

// Price is in US dollars for a million tokens. A zero cache price means the
// price of input.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

// Of returns what some tokens cost.
func (p Price) Of(u model.Usage) float64 {
	return (float64(u.Input)*p.Input + float64(u.Output)*p.Output +
		float64(u.CacheRead)*cmp.Or(p.CacheRead, p.Input) + float64(u.CacheWrite)*cmp.Or(p.CacheWrite, p.Input)) / 1e6
}

const (
	bytesPerToken = 4
	tokensPerFile = 1500
)

// bill completes what the provider reported with estimates, so that no call
// escapes the budget.
func (c *Caller) bill(request model.Request, answer *Answer, whole bool) model.Usage {
	usage := answer.Usage
	usage.Model = c.Ref
	if usage.Tokens() == usage.Output {
		usage.Input = estimate(request)
	}
	if usage.Output == 0 || !whole {
		usage.Output = max(usage.Output, (answer.written+bytesPerToken-1)/bytesPerToken)
	}
	if !usage.Priced && c.Price != nil {
		charged := usage // an hour in the cache costs twice as much as input
		charged.CacheWrite, charged.Input = usage.CacheWrite-answer.HourWrites, usage.Input+2*answer.HourWrites
		usage.Cost, usage.Priced = c.Price.Of(charged), true
	}
	return usage
}

func estimate(request model.Request) int {
	size, files := 0, 0
	for _, part := range request.System {
		size += len(part)
	}
	for _, tool := range request.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	for _, message := range request.Messages {
		size += len(message.Text)
		files += len(message.Media)
		for _, call := range message.Calls {
			size += len(call.Tool) + len(call.Args)
		}
	}
	return size/bytesPerToken + 1 + files*tokensPerFile
}
