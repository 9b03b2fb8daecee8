package project

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/secret"
)

// VarArg is one --var-file, when File is set, or else one --var. Later ones win.
type VarArg struct {
	File        string
	Name, Value string
	Source      string    // where a value came from, if not from --var
	Withheld    *Withheld // when set, the rest is empty
}

// DefaultSource is the Source of a variable that has its default.
const DefaultSource = "its default"

// Variable is a declared input variable.
type Variable struct {
	Name        string
	Description string
	Type        string
	Sensitive   bool
	// Secret is set too for one that only looks like a secret, or that a module marks. Its value is neither shown nor saved.
	Secret bool
	// Unvetted is set for one that goes to a remote module, which may turn out to mark it sensitive. It is not saved yet.
	Unvetted bool
	Place    diag.Place

	// Value is as it would be typed for -var; "" for a secret, or one without a value.
	// It came from SetAt or, where that is zero, from Source.
	Value   string
	Source  string
	SetAt   diag.Place
	FromArg bool

	value    cty.Value
	block    *block
	kind     cty.Type
	defaults *typeexpr.Defaults
}

func newVariable(b *block) Variable {
	v := Variable{
		Name: b.labels[0], Description: b.literal("description"), Type: "string", Place: b.place,
		Sensitive: isMarked(b), block: b, kind: cty.DynamicPseudoType,
	}
	if expr, ok := b.attrs["type"]; ok {
		if kind, defaults, diags := typeexpr.TypeConstraintWithDefaults(expr); !diags.HasErrors() {
			v.kind, v.defaults, v.Type = kind, defaults, typeexpr.TypeString(kind)
		} else {
			v.Type = "any" // such as the old bare list and map
		}
	}
	v.Secret = v.Sensitive || (v.Type != "bool" && v.Type != "number" && secret.IsName(v.Name))
	return v
}

func isMarked(variable *block) bool {
	return variable.literal("sensitive") == "true" || variable.literal("ephemeral") == "true"
}

// Check reports why text, typed as for -var, is no value for the variable.
func (v Variable) Check(text string) error {
	value, err := v.parse(text)
	if err == nil {
		_, err = v.validate(value)
	}
	return err
}

// validate applies the validation blocks that look at nothing but the variable itself.
func (v Variable) validate(value cty.Value) (diag.Place, error) {
	for _, rule := range v.block.inner("validation") {
		condition, message := rule.attrs["condition"], rule.attrs["error_message"]
		if condition == nil || message == nil {
			continue
		}
		alone := &tree{module: &module{dir: filepath.Dir(v.Place.File), variables: map[string]*block{v.Name: v.block}}}
		s := rootScope(alone, map[string]cty.Value{v.Name: value}, Inputs{Workspace: string(hole(computedHole)), LookupEnv: noEnv})
		if s.eval(condition, nil).RawEquals(cty.False) {
			return rule.place, errors.New(strings.TrimSuffix(strings.TrimSpace(partialOf(s.eval(message, nil)).String()), "."))
		}
	}
	return diag.Place{}, nil
}

func noEnv(string) (string, bool) { return "", false }

// typed is the opposite of parse.
func (v Variable) typed(value cty.Value) string {
	if text, known := asString(value); known && !value.IsNull() {
		return text
	} else if !value.IsWhollyKnown() {
		return ""
	}
	data, _ := json.Marshal(ctyjson.SimpleJSONValue{Value: value}) // only infinity fails
	return strings.NewReplacer("${", "$${", "%{", "%%{").Replace(string(data))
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
	for _, item := range cty.DeepValues(converted) {
		if isHugeNumber(item) {
			return cty.DynamicVal, fmt.Errorf("a number may have at most %d digits", maxDigits)
		}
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

// Withheld is saved values that a run has to do without.
type Withheld struct {
	// Automatic is a file that Terraform loads by itself. What it sets is overridden by what would hold without it.
	Automatic string
	// Lost names the variables of a file that is not there. They have no value, not even their default, until something later sets them.
	Lost []string
	// Unsaved names secrets that a save has left out. Any value serves for them but their default.
	Unsaved []string
}

// addArg applies one --var-file, --var or withheld file.
func (s settings) addArg(arg VarArg, m *module, in Inputs) error {
	switch {
	case arg.Withheld != nil:
		for _, name := range arg.Withheld.Lost {
			if text, ok := in.LookupEnv("TF_VAR_" + name); ok {
				s.addText(name, text, "TF_VAR_"+name, true)
			} else {
				s[name] = setting{isLost: true}
			}
		}
		for _, name := range arg.Withheld.Unsaved {
			if own := s[name]; own.value == nil || own.source == DefaultSource {
				s[name] = setting{isLost: true}
			}
		}
	case arg.File != "":
		return s.addFile(arg.File)
	case m.variables[arg.Name] != nil: // another root of the run may declare it
		s.addText(arg.Name, arg.Value, cmp.Or(arg.Source, "--var"), true)
	}
	return nil
}

// override stands in for an automatic file that is withheld. Terraform loads it all the same, so
// what holds without it has to be passed as an argument.
func (s settings) override(file string, m *module) {
	for _, name := range VariablesIn(file) {
		if lower, isSet := s[name]; isSet {
			lower.fromArg = true
			s[name] = lower
		} else if declared := m.variables[name]; declared != nil && declared.attrs["default"] != nil {
			s[name] = setting{source: DefaultSource, fromArg: true, value: func(v Variable) (cty.Value, error) {
				value, _ := v.defaultValue()
				return value, nil
			}}
		}
	}
}

// HasDefault reports whether Terraform would go on without a value for it.
func (v Variable) HasDefault() bool { return v.block.attrs["default"] != nil }

// VariablesIn names the variables that a file of values sets. One that cannot be read sets none.
func VariablesIn(file string) []string {
	values, _ := readValues(file)
	return slices.Sorted(maps.Keys(values))
}

// SetsOtherwise reports whether a file of values gives a variable another simple value than text.
func SetsOtherwise(file, name, text string) bool {
	values, _ := readValues(file)
	entry, isSet := values[name]
	if !isSet {
		return false
	}
	own, isSimple := asString(entry.value)
	return isSimple && own != text
}
