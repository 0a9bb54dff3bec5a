package quota

import (
	"os"
	"os/exec"
	"testing"
)

func TestAProcessThatExitsAfterTheSurveyIsNotCharged(t *testing.T) {
	gone := exec.Command("true")
	if err := gone.Run(); err != nil {
		t.Fatal(err)
	}
	m := &Meter{quota: Limits{Memory: 1 << 20}, supervisor: os.Getpid()}
	if u := m.measure(map[int][]task{m.supervisor: {{pid: gone.Process.Pid, memory: 1 << 30}}}); u.of[memory] != 0 {
		t.Errorf("it is charged %d bytes", u.of[memory])
	}
}
