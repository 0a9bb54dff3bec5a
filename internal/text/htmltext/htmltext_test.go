package htmltext_test

import (
	"strings"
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

func TestWhatAPageSaysByItsLookIsSpelledOut(t *testing.T) {
	for source, want := range map[string]string{
		"<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> cup":                                        `\frac{1}{2} cup`,
		"<math><msqrt><msup><mi>x</mi><mn>2</mn></msup><mo>+</mo><mn>1</mn></msqrt></math>":           `\sqrt{{x}^{2}+1}`,
		"<math><msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup><mroot><mn>8</mn><mn>3</mn></mroot>":  "{x}_{1}^{2}{8}^{1/{3}}",
		"<math><mfenced><mn>1</mn><mn>2</mn><mn>3</mn></mfenced><annotation>(1,2,3)</annotation>":     "(1, 2, 3)",
		"<math><msub><mi>a</mi><mn>1</mn></msub></math><span class=katex-html>1a</span>":              "{a}_{1}",
		"<p hidden>Sold out<p style='DISPLAY: none !important'>Error<div hidden> </div>":              "<hidden>Sold out</hidden>\n\n<hidden>Error</hidden>",
		"<p style='display:none;display:block'>a<img hidden alt=b src=b.png>":                         "a",
		"<b hidden>a</b> <small style=visibility:hidden>b</small> <b>c</b><dialog>d</dialog>":         "<hidden>a</hidden> <hidden>b</hidden> **c**\n\n<hidden>d</hidden>",
		"<details><summary>More</summary>inside":                                                      "More\n\ninside",
		"<ul hidden><li>a<li>b</ul>":                                                                  "- <hidden>a</hidden>\n- <hidden>b</hidden>",
		"<input type=checkbox checked hidden>Paid <input type=radio>Sent<input value=x>":              "[x] Paid [ ] Sent",
		"<span style='text-decoration: red line-through'>$42</span> $40":                              "~~$42~~ $40",
		"<font style=text-decoration:line-through>1</font> <del style=text-decoration:line-through>2": "~~1~~ ~~2~~",
		"SSO: <svg aria-label=yes><title>tick</title></svg><svg><text>logo</text></svg>":              "SSO: yes",
	} {
		if got, _, err := htmltext.Markdown(t.Context(), source, nil); got != want {
			t.Errorf("%q gave %q, %v", source, got, err)
		}
	}
}

func TestCellsStayInTheirColumns(t *testing.T) {
	const spans = "<tr><td rowspan=2>Basic<td>5<td>50<tr><td>6<td>60<tr><td colspan=2>Total<td>"
	const filled = "|  | 6 | 60 |\n| Total |  | "
	for source, want := range map[string]string{
		"<table>" + spans + "<ul><li>a</ul>":                                            filled + "- a |",
		"<table>" + spans + "<h2>a</h2>":                                                filled + "## a |",
		"<table><caption>Plans</caption><tr><td>a<td><hr>":                              "Plans\n\n| a |",
		"<table role=presentation>" + spans + "a":                                       filled + "a |",
		"<table><tr><th colspan=2>A<th colspan=2>B<tr><td>1<td>2<td>3<td>4":             "| A |  | B |  |\n",
		"<table><tr><td colspan=2>A<td rowspan=2>B<td>C<tr><td>1<td>2<td>3":             "| 1 | 2 |  | 3 |",
		"<table><tr><td>a|b<td hidden>c<td><code>d|e</code><tr hidden><td>f<td>g":       "| a\\|b | `d|e` |\n|---|---|\n| <hidden>f</hidden> | <hidden>g</hidden> |",
		"<table><thead><tr><th rowspan=2>A<th>B<tbody><tr><td>1<td>2<tr><td>3<td>4<hr>": "| 1 | 2 |",
	} {
		if got, _, err := htmltext.Markdown(t.Context(), source, nil); !strings.Contains(got, want) {
			t.Errorf("%q gave %q, %v", source, got, err)
		}
	}
}
