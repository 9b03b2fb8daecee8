package project

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// VarArg is one --var-file, when File is set, or else one --var. Later ones win.
type VarArg struct {
	File        string
	Name, Value string
}

// Variable is a declared input variable.
type Variable struct {
	Name        string
	Description string
	Type        string
	Sensitive   bool
	Place       Place

	block    *block
	kind     cty.Type
	defaults *typeexpr.Defaults
}

func newVariable(b *block) Variable {
	v := Variable{
		Name: b.labels[0], Description: b.literal("description"), Type: "string", Place: b.place,
		Sensitive: b.literal("sensitive") == "true" || b.literal("ephemeral") == "true",
		block:     b, kind: cty.DynamicPseudoType,
	}
	if expr, ok := b.attrs["type"]; ok {
		if kind, defaults, diags := typeexpr.TypeConstraintWithDefaults(expr); !diags.HasErrors() {
			v.kind, v.defaults, v.Type = kind, defaults, typeexpr.TypeString(kind)
		} else {
			v.Type = "any" // such as the old bare list and map
		}
	}
	return v
}

// Check reports why text, typed as for -var, is no value for the variable.
func (v Variable) Check(text string) error {
	_, err := v.parse(text)
	return err
}

// parse takes text literally for simple types and as an expression for the others, as Terraform does.
func (v Variable) parse(text string) (cty.Value, error) {
	value := cty.StringVal(text)
	if _, typed := v.block.attrs["type"]; typed && !v.kind.IsPrimitiveType() {
		if nestsTooDeep([]byte(text)) {
			return cty.DynamicVal, fmt.Errorf("it nests brackets more than %d deep", maxNesting)
		}
		expr, diags := hclsyntax.ParseExpression([]byte(text), v.Name, hcl.InitialPos)
		if !diags.HasErrors() {
			value, diags = expr.Value(nil)
		}
		if diags.HasErrors() {
			return cty.DynamicVal, fmt.Errorf(`a value of type %s is required, written as in a .tfvars file, such as ["a"] or {a = "b"}`, v.Type)
		}
	}
	value, err := v.conform(value)
	if err != nil {
		return value, err
	}
	// The value travels to Terraform as JSON.
	if _, err := json.Marshal(ctyjson.SimpleJSONValue{Value: value}); err != nil {
		return cty.DynamicVal, errors.New("a finite number is required")
	}
	return value, nil
}

func (v Variable) conform(value cty.Value) (cty.Value, error) {
	if value.IsNull() && v.block.literal("nullable") == "false" {
		if fallback, ok := v.block.attrs["default"]; ok {
			value, _ = fallback.Value(nil)
		}
	}
	if v.defaults != nil && !value.IsNull() {
		value = v.defaults.Apply(value)
	}
	converted, err := convert.Convert(value, v.kind)
	if err != nil {
		return cty.DynamicVal, err
	}
	return converted, nil
}

func (v Variable) defaultValue() (cty.Value, bool) {
	expr, ok := v.block.attrs["default"]
	if !ok {
		return cty.DynamicVal, false
	}
	value, _ := expr.Value(nil)
	value, _ = v.conform(value) // unknown if it is wrong, which Terraform will report
	return value, true
}

// setting is a value for a root variable that has not been checked yet,
// because a later one may still replace it.
type setting struct {
	value   func(Variable) (cty.Value, error)
	place   Place
	source  string
	fromArg bool
}

type settings map[string]setting

func (s settings) addText(name, text, source string, fromArg bool) {
	s[name] = setting{value: func(v Variable) (cty.Value, error) { return v.parse(text) }, source: source, fromArg: fromArg}
}

func (s settings) addFile(path string) error {
	values, err := readValues(path)
	for name, entry := range values {
		s[name] = setting{
			value: func(v Variable) (cty.Value, error) { return v.conform(entry.value) },
			place: entry.place, source: "this file",
		}
	}
	return err
}

type placedValue struct {
	value cty.Value
	place Place
}

// readValues reads a file of name = value lines, such as a .tfvars file.
func readValues(path string) (map[string]placedValue, error) {
	body, err := parseFile(path)
	if err != nil {
		return nil, err
	}
	attrs, diags := body.JustAttributes()
	values := map[string]placedValue{}
	for _, name := range slices.Sorted(maps.Keys(attrs)) {
		value, more := attrs[name].Expr.Value(nil)
		diags = append(diags, more...)
		values[name] = placedValue{value, placeOf(attrs[name].Range)}
	}
	return values, firstError(diags)
}

// gatherSettings applies Terraform's precedence, lowest first.
func gatherSettings(m *module, in Inputs) (settings, error) {
	s := settings{}
	for name := range m.variables {
		if text, ok := in.LookupEnv("TF_VAR_" + name); ok {
			s.addText(name, text, "TF_VAR_"+name, false)
		}
	}
	var args []VarArg
	for _, name := range automaticVarFiles(m.dir) {
		args = append(args, VarArg{File: filepath.Join(m.dir, name)})
	}
	for _, arg := range append(args, in.Vars...) {
		switch {
		case arg.File != "":
			if err := s.addFile(arg.File); err != nil {
				return nil, err
			}
		case m.variables[arg.Name] == nil:
			return nil, &Error{
				Summary: fmt.Sprintf("--var sets %q, which this root does not declare.", arg.Name),
				Fix:     "Use one of its variables: " + strings.Join(slices.Sorted(maps.Keys(m.variables)), ", ") + ".",
			}
		default:
			s.addText(arg.Name, arg.Value, "--var", true)
		}
	}
	return s, nil
}

func automaticVarFiles(dir string) []string {
	var plain, auto []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		switch name := strings.TrimSuffix(entry.Name(), ".json"); {
		case name == "terraform.tfvars":
			plain = append(plain, entry.Name())
		case strings.HasSuffix(name, ".auto.tfvars"):
			auto = append(auto, entry.Name())
		}
	}
	return append(plain, auto...)
}

// SetsSensitive reports whether a file of values sets one of the root's sensitive variables.
func (r *Root) SetsSensitive(path string) bool {
	values, _ := readValues(path) // a broken file that Terraform does not load is no error
	return slices.ContainsFunc(r.sensitive, func(name string) bool { _, sets := values[name]; return sets })
}

// readVariables fills in Missing, Secrets and ArgVars, and returns each variable's value.
func (r *Root) readVariables(m *module, in Inputs) (map[string]cty.Value, error) {
	given, err := gatherSettings(m, in)
	if err != nil {
		return nil, err
	}
	values, fromArgs := map[string]cty.Value{}, map[string]ctyjson.SimpleJSONValue{}
	for _, name := range slices.Sorted(maps.Keys(m.variables)) {
		v := newVariable(m.variables[name])
		value, hasDefault := v.defaultValue()
		if s, ok := given[name]; ok {
			if value, err = s.value(v); err != nil {
				return nil, &Error{
					Place: s.place, Summary: fmt.Sprintf("The value of %s in %s does not fit: %v.", name, s.source, err),
					Fix: "Give it a value of type " + v.Type + ".",
				}
			}
			if s.fromArg {
				fromArgs[name] = ctyjson.SimpleJSONValue{Value: value}
			}
		} else if !hasDefault {
			r.Missing = append(r.Missing, v)
		}
		if v.Sensitive {
			r.addSecrets(value)
			r.sensitive = append(r.sensitive, name)
		}
		r.HasEphemeral = r.HasEphemeral || v.block.literal("ephemeral") == "true"
		values[name] = value
	}
	if len(fromArgs) > 0 {
		r.ArgVars, err = json.Marshal(fromArgs)
	}
	return values, err
}

func (r *Root) addSecrets(value cty.Value) {
	for _, secret := range stringsWithin(value) {
		if secret != "" {
			r.Secrets = append(r.Secrets, secret)
		}
	}
}
