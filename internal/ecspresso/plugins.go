package ecspresso

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tfhatch/tfhatch/internal/diag"
)

var functionName = regexp.MustCompile(`^[\pL_][\pL\p{Nd}_]*$`)

// addPlugins declares the functions of the plugins in config, which r has read.
// It runs nothing, and reads no state.
func (r *reader) addPlugins(config node) error {
	for _, plugin := range config.field("plugins").list() {
		name, prefix, settings := plugin.field("name"), plugin.field("func_prefix"), plugin.field("config")
		if name.isOpaque() || prefix.isOpaque() {
			r.pluginsUnknown, r.result.NeedsRender = true, true
			continue
		}
		switch strings.ToLower(name.text) {
		case "tfstate":
			if err := r.addState(prefix.text, settings); err != nil {
				return err
			}
		case "cloudformation":
			r.addLookUps(prefix.text+"cfn_output", prefix.text+"cfn_export")
		case "ssm":
			r.addLookUps(prefix.text + "ssm")
		case "secretsmanager":
			r.addLookUps(prefix.text + "secretsmanager_arn")
		case "external":
			var command []string
			for _, word := range settings.field("command").list() {
				command = append(command, r.text(word, "command"))
			}
			r.result.Commands = append(r.result.Commands, command)
			r.pluginsUnknown = r.pluginsUnknown || settings.field("name").isOpaque()
			r.addLookUps(prefix.text + settings.field("name").text)
		default: // a later ecspresso may have it
			r.pluginsUnknown = true
		}
	}
	return nil
}

func (r *reader) addLookUps(names ...string) {
	for _, name := range names {
		r.declare(name, r.lookUp(name))
	}
}

// declare passes over a name that only Jsonnet can call, as package template panics on it.
func (r *reader) declare(name string, function any) {
	if functionName.MatchString(name) {
		r.funcs[name] = function
	}
}

func (r *reader) addState(prefix string, settings node) error {
	from, name := State{Prefix: prefix}, prefix+"tfstate"
	switch path, url := settings.field("path"), settings.field("url"); {
	case path.text != "":
		from.Path = r.resolve(path)
	case url.text != "":
		from.URL = r.tokens.expand(url.text)
	case path.unknown || url.unknown:
		r.result.NeedsRender = true
		r.addLookUps(name, name+"f")
		return nil
	default:
		return &diag.Error{
			Place:   diag.Place{File: r.result.Path},
			Summary: "A tfstate plugin does not say where the state is.",
			Fix:     "Give it a path or a url under config.",
		}
	}
	if _, taken := r.states[name]; taken {
		return &diag.Error{
			Place:   diag.Place{File: r.result.Path},
			Summary: fmt.Sprintf("Two tfstate plugins both declare the function %s.", name),
			Fix:     "Give each a func_prefix of its own.",
		}
	}
	r.states[name] = from
	r.result.States = append(r.result.States, from)

	// In a template, ' stands for the " that a JSON string cannot hold.
	lookUp := func(address string) string { return r.state(from, strings.ReplaceAll(address, "'", `"`)) }
	r.declare(name, lookUp)
	r.declare(name+"f", func(format string, args ...any) string { return lookUp(r.printf(format, args...)) })
	return nil
}
