package assistant_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheCoreNamesNoChatService(t *testing.T) {
	service := regexp.MustCompile(`(?i)discord|telegram|\bslack\b|signal-cli|"signal"|internal/chat/signal|msteams`)
	for dir := range strings.FieldsSeq(`../../forum ../../mindsets ../../scheduler ../../skills ../../workspaces . ../feature/approvals budget ../chat
		../feature/commands ../delivery ../intake ../journal ../feature/search ../feature/schedules ../chat/accounts ../feature/team ../tools ../turn`) {
		names, _ := filepath.Glob(dir + "/*.go")
		if len(names) == 0 {
			t.Errorf("%s has no code", dir)
		}
		for _, name := range names {
			if strings.HasSuffix(name, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				var word string
				switch node := node.(type) {
				case *ast.Ident:
					word = node.Name
				case *ast.BasicLit:
					word = node.Value
				}
				if service.MatchString(word) {
					t.Errorf("%s has %s", name, word)
				}
			}
		}
	}
}
