package project

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/lists"
)

// A function is given exactly as Terraform has it, or not at all. Where it
// cannot tell, it gives an unknown value: an error would send try() to a
// fallback that Terraform does not take.

// terraformFunctions are the functions that need nothing but their arguments. The rest are in functions_files.go.
func terraformFunctions(rootDir string) map[string]function.Function {
	functions := map[string]function.Function{
		"can": tryfunc.CanFunc, "try": tryFunc(),
		"nonsensitive": unary(first), "sensitive": unary(first),

		"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "log": stdlib.LogFunc, "max": stdlib.MaxFunc,
		"min": stdlib.MinFunc, "parseint": stdlib.ParseIntFunc, "pow": stdlib.PowFunc, "signum": stdlib.SignumFunc,

		"chomp": stdlib.ChompFunc, "formatlist": stdlib.FormatListFunc, "indent": stdlib.IndentFunc, "join": stdlib.JoinFunc,
		"lower": stdlib.LowerFunc, "regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc, "split": stdlib.SplitFunc,
		"strrev": stdlib.ReverseFunc, "substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc, "trim": stdlib.TrimFunc,
		"trimprefix": stdlib.TrimPrefixFunc, "trimspace": stdlib.TrimSpaceFunc, "trimsuffix": stdlib.TrimSuffixFunc,
		"upper": stdlib.UpperFunc, "formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc,
		"format": variadic(1, format), "replace": onStrings(3, replace),
		"startswith": stringTest(strings.HasPrefix), "endswith": stringTest(strings.HasSuffix), "strcontains": stringTest(strings.Contains),

		"csvdecode": stdlib.CSVDecodeFunc, "jsondecode": stdlib.JSONDecodeFunc, "jsonencode": unary(jsonEncode),
		"yamldecode": ctyyaml.YAMLDecodeFunc, "yamlencode": ctyyaml.YAMLEncodeFunc,
		"base64decode": onString(base64Decode), "base64encode": rewriting(base64Encode), "urlencode": rewriting(url.QueryEscape),

		"chunklist": stdlib.ChunklistFunc, "coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc,
		"concat": stdlib.ConcatFunc, "contains": stdlib.ContainsFunc, "distinct": stdlib.DistinctFunc, "element": stdlib.ElementFunc,
		"flatten": stdlib.FlattenFunc, "keys": stdlib.KeysFunc, "merge": stdlib.MergeFunc, "range": stdlib.RangeFunc,
		"reverse": stdlib.ReverseListFunc, "setintersection": stdlib.SetIntersectionFunc, "setproduct": stdlib.SetProductFunc,
		"setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc, "slice": stdlib.SliceFunc, "sort": stdlib.SortFunc,
		"values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,
		"coalesce": variadic(1, coalesce), "length": unary(length), "lookup": variadic(2, lookup), "one": unary(one),
		"alltrue": whollyKnown(allTrue, cty.List(cty.Bool)), "anytrue": whollyKnown(anyTrue, cty.List(cty.Bool)),
		"index": whollyKnown(indexOf, cty.DynamicPseudoType, cty.DynamicPseudoType), "sum": whollyKnown(sum, cty.DynamicPseudoType),
		"transpose": whollyKnown(transpose, cty.Map(cty.List(cty.String))),
		"matchkeys": whollyKnown(matchKeys, slices.Repeat([]cty.Type{cty.List(cty.DynamicPseudoType)}, 3)...),

		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
		"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)), "tomap": stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
		"toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),

		"abspath":  rewriting(func(path string) string { return filepath.ToSlash(filepath.Clean(checkout.Resolve(rootDir, path))) }),
		"basename": rewriting(filepath.Base), "dirname": rewriting(filepath.Dir), "pathexpand": onString(expandHome),
	}
	for name, digest := range digests() {
		functions[name] = rewriting(digest)
	}
	return functions
}

// function gives what a name calls, within the budget. An impure function, a provider's or a new one gives unknown.
func (e *evaluator) function(name string) function.Function {
	if f, ok := e.bound[name]; ok {
		return f
	}
	plain := strings.TrimPrefix(name, "core::")
	f, ok := e.functions[plain]
	if !ok {
		f, ok = e.fileFunction(plain)
	}
	switch {
	case !ok:
		f = constant(cty.DynamicVal)
	case plain != "try" && plain != "can": // these take expressions, and add nothing to them
		f = e.budget.paying(plain, f)
	}
	e.bound[name] = f
	return f
}

func constant(value cty.Value) function.Function {
	return variadic(0, func([]cty.Value) (cty.Value, error) { return value, nil })
}

// tryFunc evaluates each argument once. HCL's does so twice, which doubles the work at each nested try.
func tryFunc() function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: customdecode.ExpressionClosureType},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			problem := "it has no arguments"
			for _, arg := range args {
				switch value, diags := customdecode.ExpressionClosureFromVal(arg).Value(); {
				case diags.HasErrors():
					problem = strings.TrimSuffix(diags[0].Detail, ".")
				case value.IsWhollyKnown():
					return value, nil
				default: // it may yet fail, once it is known
					return cty.DynamicVal, nil
				}
			}
			return cty.NilVal, errors.New("no expression succeeded: " + problem)
		},
	})
}

type implementation func(args []cty.Value) (cty.Value, error)

// anything is a parameter that lets every value of its type through.
func anything(kind cty.Type) function.Parameter {
	return function.Parameter{Type: kind, AllowNull: true, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true}
}

func newFunction(params []function.Parameter, rest *function.Parameter, impl implementation) function.Function {
	return function.New(&function.Spec{
		Params: params, VarParam: rest, Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return impl(args) },
	})
}

func unary(impl implementation) function.Function {
	return newFunction([]function.Parameter{anything(cty.DynamicPseudoType)}, nil, impl)
}

func variadic(fewest int, impl implementation) function.Function {
	rest := anything(cty.DynamicPseudoType)
	return newFunction(slices.Repeat([]function.Parameter{rest}, fewest), &rest, impl)
}

// whollyKnown makes a function that refuses null, and gives unknown if any part of an argument is.
func whollyKnown(impl implementation, kinds ...cty.Type) function.Function {
	params := lists.Map(kinds, func(kind cty.Type) function.Parameter { return function.Parameter{Type: kind} })
	return newFunction(params, nil, func(args []cty.Value) (cty.Value, error) {
		if !cty.TupleVal(args).IsWhollyKnown() {
			return cty.DynamicVal, nil
		}
		return impl(args)
	})
}

func onStrings(count int, impl implementation) function.Function {
	return whollyKnown(impl, slices.Repeat([]cty.Type{cty.String}, count)...)
}

func onString(impl func(string) (string, error)) function.Function {
	return onStrings(1, func(args []cty.Value) (cty.Value, error) {
		text, err := impl(args[0].AsString())
		return cty.StringVal(text), err
	})
}

func rewriting(impl func(string) string) function.Function {
	return onString(func(text string) (string, error) { return impl(text), nil })
}

func stringTest(test func(text, part string) bool) function.Function {
	return onStrings(2, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	})
}

func first(args []cty.Value) (cty.Value, error) { return args[0], nil }

// digests are the hash functions by name. Each has a twin for files, such as filemd5.
func digests() map[string]func(string) string {
	digest := func(newHash func() hash.Hash, encode func([]byte) string) func(string) string {
		return func(text string) string {
			h := newHash()
			_, _ = io.WriteString(h, text) // a hash takes everything
			return encode(h.Sum(nil))
		}
	}
	inHex, inBase64 := hex.EncodeToString, base64.StdEncoding.EncodeToString
	return map[string]func(string) string{
		"md5": digest(md5.New, inHex), "sha1": digest(sha1.New, inHex), "sha256": digest(sha256.New, inHex), "sha512": digest(sha512.New, inHex),
		"base64sha256": digest(sha256.New, inBase64), "base64sha512": digest(sha512.New, inBase64),
	}
}

func base64Encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func base64Decode(text string) (string, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err == nil && !utf8.Valid(data) {
		return "", errors.New("the decoded text is not UTF-8")
	}
	return string(data), err
}

// formatVerb matches one verb of format, and holds its flags, width and precision.
var formatVerb = regexp.MustCompile(`%([^a-zA-Z%\[]*)(?:\[\d*\])?[a-zA-Z%]`)

// format lets a partial string through only where it is copied as it is, not cut, padded, quoted or read as a number.
func format(args []cty.Value) (cty.Value, error) {
	layout, err := convert.Convert(args[0], cty.String)
	if err != nil {
		return cty.NilVal, err
	}
	text, _ := rawString(layout)
	values, next := slices.Clone(args[1:]), 0
	for _, verb := range formatVerb.FindAllString(text, -1) {
		if verb == "%%" {
			continue
		}
		if _, position, isIndexed := strings.Cut(verb, "["); isIndexed {
			next = atoi(position[:len(position)-len("]s")]) - 1
		}
		copies := strings.ContainsAny(verb[1:2], "[sv") && strings.ContainsAny(verb[len(verb)-1:], "sv")
		if 0 <= next && next < len(values) && (!copies || values[next].Type() != cty.String) {
			values[next] = unknownIfPartial(values[next])
		}
		next++
	}
	return stdlib.Format(layout, values...)
}

// replace takes a pattern between slashes as a regular expression.
func replace(args []cty.Value) (cty.Value, error) {
	if pattern, ok := slashedPattern(args[1].AsString()); ok {
		return stdlib.RegexReplace(args[0], cty.StringVal(pattern), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}

func slashedPattern(text string) (string, bool) {
	if len(text) > 1 && strings.HasPrefix(text, "/") && strings.HasSuffix(text, "/") {
		return text[1 : len(text)-1], true
	}
	return "", false
}

func expandHome(path string) (string, error) {
	rest, found := strings.CutPrefix(path, "~")
	switch {
	case !found:
		return path, nil
	case rest != "" && rest[0] != '/' && rest[0] != '\\':
		return "", errors.New("another user's home folder cannot be expanded")
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}
