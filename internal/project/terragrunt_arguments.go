package project

import (
	"path/filepath"
	"strings"

	"github.com/google/shlex"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/diag"
)

// extraArguments is what the extra_arguments blocks give to one command.
type extraArguments struct {
	args []extraArgument
	env  map[string]unitValue
	// unsure is set when the environment has variables of unknown names.
	unsure bool
}

// extraArgument is a flag's value, or with an empty flag an argument that is not known.
type extraArgument struct {
	flag  string // var, var-file or backend-config
	value partialString
	place diag.Place
}

func (w *workFolder) extraArguments(command string) extraArguments {
	extra := extraArguments{env: map[string]unitValue{}}
	for _, s := range w.layers().named("extra_arguments") {
		get := func(attr string) unitValue {
			return w.settle(s.get(attr), "terraform", "extra_arguments", s.name, attr)
		}
		if !get("commands").mayList(command) {
			continue
		}
		required, optional, env := get("required_var_files"), get("optional_var_files"), get("env_vars")
		// Terragrunt itself sets these, so unlike the user's they reach Terraform.
		var fromEnv []partialString
		for _, name := range []string{"TF_CLI_ARGS", "TF_CLI_ARGS_" + command} {
			words, _ := shlex.Split(env.member(name).text()) // Terraform refuses what cannot be split
			for _, word := range words {
				fromEnv = append(fromEnv, partialString(word))
			}
		}
		extra.addFlags(fromEnv, env.place)
		arguments := get("arguments")
		extra.addFlags(arguments.items(), arguments.place)
		for _, path := range required.items() {
			extra.args = append(extra.args, extraArgument{"var-file", path, required.place})
		}
		for _, path := range optional.items() {
			if !path.isKnown() || checkout.Exists(checkout.Resolve(w.dir, string(path))) {
				extra.args = append(extra.args, extraArgument{"var-file", path, optional.place})
			}
		}
		extra.unsure = extra.unsure || !env.IsKnown()
		for name := range env.members() {
			extra.env[name] = env.member(name)
		}
	}
	return extra
}

func (e *extraArguments) addFlags(words []partialString, place diag.Place) {
	for i := 0; i < len(words); i++ {
		flag, value, joined := strings.Cut(strings.TrimLeft(string(words[i]), "-"), "=")
		switch {
		case !partialString(flag).isKnown():
			e.args = append(e.args, extraArgument{place: place})
		case flag != "var" && flag != "var-file" && flag != "backend-config":
		case joined:
			e.args = append(e.args, extraArgument{flag, partialString(value), place})
		case i+1 < len(words):
			i++
			e.args = append(e.args, extraArgument{flag, words[i], place})
		}
	}
}

// lookupEnv is the environment as Terraform gets it. What is unknown counts as not set.
func (e extraArguments) lookupEnv(outer func(string) (string, bool)) func(string) (string, bool) {
	return func(name string) (string, bool) {
		if value, ok := e.env[name]; ok {
			return asString(value.Value)
		}
		return outer(name)
	}
}

// hidesLogin reports whether an unknown variable of the environment may choose the cloud's identity.
func (e extraArguments) hidesLogin() bool {
	for name, value := range e.env {
		if (strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "GOOGLE_")) && !isDetermined(value.Value) {
			return true
		}
	}
	return e.unsure
}

// backendConfig lists the -backend-config arguments of init, and reports whether those are all.
func (w *workFolder) backendConfig() (args []VarArg, complete bool) {
	complete = true
	for _, arg := range w.extraArguments("init").args {
		switch name, value, isPair := strings.Cut(string(arg.value), "="); {
		case arg.flag != "backend-config":
		case isPair:
			args = append(args, VarArg{Name: name, Value: value})
		case arg.value.isKnown() && w.file(name).path != "":
			args = append(args, VarArg{File: w.file(name).path})
		default:
			complete = false
		}
	}
	return args, complete
}

// file finds a path as Terraform does from the folder. It is zero when there is none.
func (w *workFolder) file(path string) workFile {
	if entry, ok := w.entries[filepath.Clean(path)]; ok {
		return entry
	}
	for _, dir := range []string{w.dir, w.sourceDir} {
		if found := checkout.Resolve(dir, path); dir != "" && checkout.Exists(found) {
			return workFile{path: found}
		}
	}
	return workFile{}
}
