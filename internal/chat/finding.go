package chat

// NewFinding returns the finding of a check that ended with err, which may be nil.
func NewFinding(subject string, err error, fix string) Finding {
	if err == nil {
		return Finding{Subject: subject}
	}
	return Finding{Subject: subject, Problem: err.Error(), Fix: fix}
}

// OrPassed returns the problems or, if there are none, a finding that all is well.
func OrPassed(problems []Finding, subject string) []Finding {
	if len(problems) == 0 {
		return []Finding{{Subject: subject}}
	}
	return problems
}
