package daemon

import (
	"context"
	"fmt"
	"strings"

	"justin/mindsets"
)

// SkillsQuery takes a mindset's name, or none for all. The daemon answers, as its PATH decides.
var SkillsQuery = Query[string, string]{"skills", (*App).reportSkills}

func (a *App) reportSkills(_ context.Context, name string) (string, error) {
	roster := a.Settings().Roster
	listed := roster.Mindsets
	if name != "" {
		m, err := a.namedMindset(name)
		if err != nil {
			return "", err
		}
		listed = []mindsets.Mindset{m}
	}
	var text strings.Builder
	for _, m := range listed {
		fmt.Fprintf(&text, "%s\n%s\n", m.ID, roster.Skills(m))
	}
	return text.String(), nil
}
