package sandbox

import "testing"

func TestUnderGoesByWholeNamesAndByTheWayThere(t *testing.T) {
	for path, want := range map[string]bool{
		"/srv/work": true, "/srv/work/bin": true, "/srv/other/../work/bin": true, "/srv/work/link/../../bin": true,
		"/srv/workshop": false, "/srv": false, "/srv/other/../bin": false,
	} {
		if got := Under(path, []string{"/srv/work/"}); got != want {
			t.Errorf("%s: %v", path, got)
		}
	}
}
