package project

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhatch/tfhatch/internal/diag"
)

// settings applies the precedence of Terragrunt and Terraform together, lowest first.
func (w *workFolder) settings(m *module, inputs inputSet, extra extraArguments) (settings, error) {
	s, nulls := settings{}, settings{}
	for name := range m.variables {
		if input, ok := inputs.get(name); ok && input.IsNull() {
			nulls[name] = inputSetting(input, "the inputs")
		} else if ok {
			s[name] = inputSetting(input, "the inputs")
		}
		if value, ok := extra.env["TF_VAR_"+name]; ok {
			s[name] = inputSetting(value, "env_vars")
		} else if text, ok := w.in.LookupEnv("TF_VAR_" + name); ok {
			s.addText(name, text, "TF_VAR_"+name, false)
		}
	}

	// Terragrunt passes null in an automatic file, whose name sorts first.
	err := cmp.Or(s.addWorkFile(w.entries["terraform.tfvars"]), s.addWorkFile(w.entries["terraform.tfvars.json"]))
	maps.Copy(s, nulls)
	for _, name := range slices.Sorted(maps.Keys(w.entries)) {
		if strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".auto.tfvars") {
			err = cmp.Or(err, s.addWorkFile(w.entries[name]))
		}
	}
	for _, arg := range extra.args {
		err = cmp.Or(err, w.addArgument(s, m, arg))
	}
	for _, arg := range w.in.Vars {
		err = cmp.Or(err, s.addArg(arg, m, w.in))
	}
	return s, err
}

// inputSetting hands a value over as TF_VAR_ does: a string as it is, anything else as JSON.
func inputSetting(input unitValue, source string) setting {
	return setting{place: input.place, source: source, value: func(v Variable) (cty.Value, error) {
		_, isTyped := v.block.attrs["type"]
		switch {
		case input.IsNull():
			return v.conform(input.Value)
		case isDetermined(input.Value):
			return v.parse(v.typed(input.Value))
		case !isTyped && input.Type() != cty.String:
			return cty.DynamicVal, nil
		}
		value, _ := v.conform(input.Value) // unknown where a hole stands for a number, say
		return value, nil
	}}
}

func (s settings) addWorkFile(file workFile) error {
	if file.path != "" {
		return s.addFile(file.path)
	} else if file.body == nil {
		return nil
	}
	attrs, diags := file.body.JustAttributes()
	for name, attr := range attrs {
		value, _ := attr.Expr.Value(nil) // unknown for a hole
		s[name] = setting{place: placeOf(attr.Range), source: "this generated file", value: func(v Variable) (cty.Value, error) {
			conformed, err := v.conform(value)
			if !isDetermined(value) {
				err = nil
			}
			return conformed, err
		}}
	}
	return firstError(diags)
}

func (w *workFolder) addArgument(s settings, m *module, arg extraArgument) error {
	name, value, _ := strings.Cut(string(arg.value), "=")
	switch file := w.file(string(arg.value)); {
	case arg.flag == "backend-config":
	case arg.flag == "var" && partialString(name).isKnown():
		s[name] = inputSetting(unitValue{Value: partialString(value).value(), place: arg.place}, "extra_arguments")
	case arg.flag != "var-file" || !arg.value.isKnown():
		for name := range m.variables {
			s[name] = inputSetting(unitValue{Value: cty.DynamicVal, place: arg.place}, "extra_arguments")
		}
	case file != workFile{}:
		return s.addWorkFile(file)
	case !w.isIncomplete():
		w.addFault(&diag.Error{Place: arg.place, Summary: fmt.Sprintf("The file of values %s does not exist.", arg.value), Fix: "Create it, or list it under optional_var_files."})
	}
	return nil
}

// readUnitVariables is readVariables for settings that may be unknown.
func (r *Root) readUnitVariables(m *module, given settings, inputs inputSet) (map[string]cty.Value, error) {
	values, err := r.takeVariables(m, given)
	for i, v := range r.Variables {
		// What only render could tell may have been decrypted, so it is not shown.
		if inputs.byName[v.Name].rendered && !v.FromArg && given[v.Name].value != nil {
			r.Variables[i].Value = ""
		}
	}
	return values, err
}
