package htmltext_test

import (
	"testing"

	"justin/internal/text/htmltext"
)

func TestWhatIsLeftOutMakesNoTagOfTheTextAroundIt(t *testing.T) {
	for source, want := range map[string]string{
		"$<!-- -->15":        "$15",
		"a <<!---->b id=1>c": "a <b id=1>c",
		"a <<u>b id=1>c":     "a <b id=1>c",
	} {
		if got, whole, err := htmltext.Markdown(t.Context(), source, nil); got != want || !whole || err != nil {
			t.Errorf("%q gave %q, %v, %v", source, got, whole, err)
		}
	}
}
