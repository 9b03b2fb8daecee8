package project

import (
	"maps"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhatch/tfhatch/internal/lists"
	"github.com/tfhatch/tfhatch/internal/secret"
)

var nameLike = regexp.MustCompile(`^[\w./:@-]{5,200}$`)

// PublicNames lists the names that are written out in the files and the settings. None is made from
// a secret, as an evaluated one may be, so a secret that is a part of one is there by chance.
func (r *Root) PublicNames() []string {
	defer evaluating()()
	project, _ := r.inputs.defaultProject()
	list := publicNames{r.Dir, project, r.inputs.Workspace, r.Backend.Bucket, r.Backend.Prefix}
	list = slices.AppendSeq(list, maps.Values(r.inputs.ImageRefs))
	for _, v := range r.Variables {
		for _, text := range stringsWithin(v.value) {
			// A flag or TF_VAR_ that has the very value of a secret may be a slip.
			isWritten := v.SetAt.File != "" || !slices.Contains(r.Secrets, text)
			if !v.Secret && (v.Source == DefaultSource || (secret.IsNaming(v.Name) && isWritten)) {
				list.add(v.Name, text)
			}
		}
	}
	read := map[*module]bool{}
	r.scope.tree.walk(func(t *tree) {
		if list = append(list, t.prefix); read[t.module] {
			return
		}
		read[t.module] = true
		for name, expr := range t.locals {
			list.addExpression(name, expr)
		}
		for _, blocks := range []map[string]*block{t.resources, t.calls, t.providers} {
			for address, b := range blocks {
				list = append(list, "."+address)
				list.addBlock(b)
			}
		}
		for name, b := range t.variables {
			if list = append(list, "var."+name); t.parent != nil && !isMarked(b) && b.attrs["default"] != nil {
				list.addExpression(name, b.attrs["default"])
			}
		}
	})
	return lists.SortedDistinct(list)
}

type publicNames []string

func (list *publicNames) add(key, text string) {
	switch {
	case !nameLike.MatchString(text) || secret.Is(secret.EntryName(key), text):
	case secret.IsNaming(key):
		*list = append(*list, text)
	default:
		// It may be a copy of the secret, as in value = "…", so it passes only for a part of some name.
		*list = append(*list, text+"-")
	}
}

func (list *publicNames) addBlock(b *block) {
	for name, expr := range b.attrs {
		list.addExpression(name, expr)
	}
	for _, child := range b.nested {
		list.addBlock(child)
	}
}

func (list *publicNames) addExpression(key string, expr hcl.Expression) {
	switch e := native(expr).(type) {
	case *hclsyntax.LiteralValueExpr:
		text, _ := asString(e.Val)
		list.add(key, text)
	case adapted:
		list.addExpression(key, e.Expression)
	case *hclsyntax.TemplateExpr:
		list.addEach(key, e.Parts...)
	case *hclsyntax.TupleConsExpr:
		list.addEach(key, e.Exprs...)
	case *hclsyntax.FunctionCallExpr:
		list.addEach(key, e.Args...)
	case *hclsyntax.ConditionalExpr:
		list.addEach(key, e.TrueResult, e.FalseResult)
	case *hclsyntax.ObjectConsExpr:
		for _, item := range e.Items {
			if inner, _ := keyOf(item); !secret.IsName(key) {
				list.addExpression(inner, item.ValueExpr)
			}
		}
	}
}

func (list *publicNames) addEach(key string, exprs ...hclsyntax.Expression) {
	for _, expr := range exprs {
		list.addExpression(key, expr)
	}
}
