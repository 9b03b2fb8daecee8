package project

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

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
