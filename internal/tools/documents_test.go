package tools_test

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"justin/internal/model/wire"
	"justin/internal/text/extract/extracttest"
	"justin/internal/tools"
	"justin/workspaces"
)

func TestDocumentsArePagedAndMaskedLikeText(t *testing.T) {
	home, err := workspaces.Open(t.TempDir(), strings.NewReplacer("hunter2", "[secret]").Replace)
	if err != nil {
		t.Fatal(err)
	}
	pa, err := home.Workspace("pa", "")
	if err = errors.Join(err, os.MkdirAll(home.Dir()+"/workspaces/pa", 0o700)); err != nil {
		t.Fatal(err)
	}
	word, _ := pa.SaveAttachment("a.docx", bytes.NewReader(extracttest.Word(strings.Repeat("<p><t>A clause.</t></p>", 4000)+"<p><t>hunter</t><t>2</t></p>")))
	if got, err := tools.ReadFile(t.Context(), pa.Reach(), word, 0); !strings.Contains(got.Text, "read again with offset") {
		t.Errorf("the first page: %.80q, %v", got.Text, err)
	}
	if got, err := tools.ReadFile(t.Context(), pa.Reach(), word, 4001); got.Text != "A clause.\n[secret]" {
		t.Errorf("the last page: %.80q, %v", got.Text, err)
	}
	pdf, _ := pa.SaveAttachment("a.pdf", bytes.NewReader(extracttest.PDF("BT /F 9 Tf (Rent is due) Tj ET")))
	if got, err := tools.ReadFile(t.Context(), pa.Reach(), pdf, 0); len(got.Media) != 1 || !strings.HasSuffix(wire.Placeholder(got.Media[0]), "Rent is due") {
		t.Errorf("a model that takes no PDF gets %v, %v", got, err)
	}
}
