package project

import (
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// terraformFunctions are the functions that can be given exactly as Terraform has them.
func terraformFunctions(rootDir string) map[string]function.Function {
	return map[string]function.Function{
		"can": tryfunc.CanFunc, "try": tryfunc.TryFunc,

		"chomp": stdlib.ChompFunc, "format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc,
		"join": stdlib.JoinFunc, "lower": stdlib.LowerFunc, "regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc,
		"split": stdlib.SplitFunc, "substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc, "trim": stdlib.TrimFunc,
		"trimprefix": stdlib.TrimPrefixFunc, "trimspace": stdlib.TrimSpaceFunc, "trimsuffix": stdlib.TrimSuffixFunc,
		"upper": stdlib.UpperFunc, "jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc,

		"coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc,
		"contains": stdlib.ContainsFunc, "distinct": stdlib.DistinctFunc, "element": stdlib.ElementFunc,
		"flatten": stdlib.FlattenFunc, "keys": stdlib.KeysFunc, "max": stdlib.MaxFunc, "merge": stdlib.MergeFunc,
		"min": stdlib.MinFunc, "range": stdlib.RangeFunc, "reverse": stdlib.ReverseListFunc,
		"setproduct": stdlib.SetProductFunc, "setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc,
		"slice": stdlib.SliceFunc, "sort": stdlib.SortFunc, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,

		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
		"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)), "tomap": stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
		"toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),

		"coalesce": variadic(1, coalesce), "length": variadic(1, length), "lookup": variadic(2, lookup), "replace": variadic(3, replace),
		"nonsensitive": variadic(1, first), "sensitive": variadic(1, first), "one": variadic(1, one),

		"startswith": stringTest(strings.HasPrefix), "endswith": stringTest(strings.HasSuffix), "strcontains": stringTest(strings.Contains),

		"abspath": onString(func(path string) (string, error) {
			return filepath.ToSlash(filepath.Clean(resolve(rootDir, path))), nil
		}),
		"basename":   onString(func(path string) (string, error) { return filepath.Base(path), nil }),
		"dirname":    onString(func(path string) (string, error) { return filepath.Dir(path), nil }),
		"pathexpand": onString(func(path string) (string, error) { return expandHome(path), nil }),
		"base64decode": onString(func(text string) (string, error) {
			data, err := base64.StdEncoding.DecodeString(text)
			return string(data), err
		}),
		"file": onString(func(path string) (string, error) {
			data, err := readFile(resolve(rootDir, expandHome(path)))
			switch {
			case err == nil:
				return string(data), nil
			case strings.ContainsAny(path, "{\n"): // may be a key, so it is not repeated
				return "", errors.New("it was given a file's contents instead of its path")
			}
			return "", errors.New("the file " + path + " cannot be read")
		}),
		"fileexists": function.New(&function.Spec{
			Params: []function.Parameter{{Type: cty.String}},
			Type:   function.StaticReturnType(cty.Bool),
			Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
				info, err := os.Stat(resolve(rootDir, expandHome(args[0].AsString())))
				if err == nil && !info.Mode().IsRegular() {
					return cty.NilVal, errors.New("this is not an ordinary file")
				}
				return cty.BoolVal(err == nil), nil
			},
		}),
	}
}

// withUnknownFunctions makes every other function give an unknown value. As an
// error it would send try() to a fallback that Terraform does not take.
func withUnknownFunctions(ctx *hcl.EvalContext, expr hcl.Expression) *hcl.EvalContext {
	child := ctx.NewChild()
	child.Functions = map[string]function.Function{}
	for _, native := range nativeExpressions(expr) {
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
			if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
				if _, known := ctx.Functions[call.Name]; !known {
					child.Functions[call.Name] = variadic(0, func([]cty.Value) (cty.Value, error) { return cty.DynamicVal, nil })
				}
			}
			return nil
		})
	}
	return child
}

// nativeExpressions returns expr itself or, if it is JSON, the templates in its strings.
func nativeExpressions(expr hcl.Expression) []hclsyntax.Expression {
	if native, ok := expr.(hclsyntax.Expression); ok {
		return []hclsyntax.Expression{native}
	}
	var templates []hclsyntax.Expression
	raw, _ := expr.Value(nil)
	for _, text := range stringsWithin(raw) {
		if template, diags := hclsyntax.ParseTemplate([]byte(text), "", hcl.InitialPos); !diags.HasErrors() {
			templates = append(templates, template)
		}
	}
	return templates
}

func variadic(fewest int, impl func([]cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if len(args) < fewest {
				return cty.NilVal, errors.New("not enough arguments")
			}
			return impl(args)
		},
	})
}

func onString(impl func(string) (string, error)) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.String}},
		Type:   function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			text, err := impl(args[0].AsString())
			return cty.StringVal(text), err
		},
	})
}

func stringTest(test func(text, part string) bool) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.String}, {Type: cty.String}},
		Type:   function.StaticReturnType(cty.Bool),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
		},
	})
}

func one(args []cty.Value) (cty.Value, error) {
	switch list := args[0]; {
	case !list.IsKnown() || (list.Type().IsSetType() && !list.IsWhollyKnown()):
		return cty.DynamicVal, nil
	case list.IsNull() || !list.CanIterateElements() || list.Type().IsMapType() || list.Type().IsObjectType() || list.LengthInt() > 1:
		return cty.NilVal, errors.New("a list of at most one element is required")
	case list.LengthInt() == 0:
		return cty.NullVal(cty.DynamicPseudoType), nil
	default:
		return list.AsValueSlice()[0], nil
	}
}

func first(args []cty.Value) (cty.Value, error) { return args[0], nil }

// coalesce passes over empty strings too, unlike the one in stdlib.
func coalesce(args []cty.Value) (cty.Value, error) {
	for _, arg := range args {
		if !arg.IsKnown() || (!arg.IsNull() && !arg.RawEquals(cty.StringVal(""))) {
			return arg, nil
		}
	}
	return cty.NilVal, errors.New("no non-null, non-empty-string arguments")
}

func length(args []cty.Value) (cty.Value, error) {
	switch kind := args[0].Type(); {
	case kind == cty.String:
		return stdlib.Strlen(args[0])
	case kind.IsObjectType():
		return cty.NumberIntVal(int64(len(kind.AttributeTypes()))), nil
	}
	return stdlib.Length(args[0])
}

func lookup(args []cty.Value) (cty.Value, error) {
	value, diags := hcl.Index(args[0], args[1], nil)
	switch {
	case !diags.HasErrors():
		return value, nil
	case len(args) > 2 && !args[0].IsNull():
		return args[2], nil
	}
	return cty.NilVal, errors.New("no such key")
}

// replace takes a pattern between slashes as a regular expression.
func replace(args []cty.Value) (cty.Value, error) {
	pattern, known := asString(args[1])
	if !known {
		return cty.UnknownVal(cty.String), nil
	}
	if len(pattern) > 1 && strings.HasPrefix(pattern, "/") && strings.HasSuffix(pattern, "/") {
		return stdlib.RegexReplace(args[0], cty.StringVal(pattern[1:len(pattern)-1]), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[2:])
	}
	return path
}
