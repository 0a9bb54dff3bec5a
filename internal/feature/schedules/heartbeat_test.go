package schedules

import "testing"

func TestEmptyChecklist(t *testing.T) {
	for markdown, empty := range map[string]bool{
		"": true,
		"\ufeff# Heartbeat\r\n\r\n- [ ]\r\n* \r\n1. [x]\r\n": true,
		"<!-- one\n- two\n-->\n## Later\n---\n":              true,
		"- [ ] <!-- add a task -->\n":                        true,
		"#\u00a0Later\n•\u3000\n-\u00a0[\u00a0]\n":           true,
		"```markdown\n# Add tasks below\n```\n":              true,
		"# Heartbeat\n- [ ] check the mail\n":                false,
		"<!-- a --> check the mail <!-- b -->":               false,
		"#ops needs a look":                                  false,
		"检查邮件":                                               false,
	} {
		if got := emptyChecklist(markdown); got != empty {
			t.Errorf("emptyChecklist(%q) = %v", markdown, got)
		}
	}
}
