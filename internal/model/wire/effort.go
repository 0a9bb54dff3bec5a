package wire

import "justin/internal/model"

// The providers' words for effort, besides those of [model.Efforts].
const (
	NoEffort  model.Effort = "none"
	ExtraHigh model.Effort = "xhigh"
)

// Efforts is the range of effort that a model takes. The zero value takes none.
type Efforts struct{ Least, Most model.Effort }

// word is what the provider is sent for a level.
func (e Efforts) word(level model.Effort) model.Effort {
	switch {
	case level == model.EffortOff:
		return e.Least
	case level == model.EffortMax, e.Most == "":
		return e.Most
	}
	return level
}

// commoner is what to try after a word for effort has been refused.
func commoner(word model.Effort) model.Effort {
	switch word {
	case NoEffort:
		return model.EffortLow
	case ExtraHigh, model.EffortMax:
		return model.EffortHigh
	}
	return ""
}
