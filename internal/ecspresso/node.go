package ecspresso

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/lists"
)

// node is a value of YAML, JSON or Jsonnet. The zero node is one that is absent.
type node struct {
	text    string
	items   []node
	fields  map[string]node // by lower-case name, as ecspresso ignores case
	unknown bool            // of an object: it may have other fields too
}

var unknown = node{unknown: true}

// isOpaque reports whether an object or a list may hide in n. Where one belongs, text can only be a token.
func (n node) isOpaque() bool { return n.unknown || tokenPattern.MatchString(n.text) }

func (n node) isAbsent() bool {
	return n.text == "" && n.items == nil && n.fields == nil && !n.unknown
}

func (n node) field(name string) node {
	if value, ok := n.fields[strings.ToLower(name)]; ok {
		return value
	}
	return node{unknown: n.isOpaque()}
}

// list has one unknown item for any number of them.
func (n node) list() []node {
	if n.isOpaque() {
		return []node{unknown}
	}
	return n.items
}

func nodeOf(decoded any) node {
	var n node
	switch value := decoded.(type) {
	case nil:
	case map[string]any:
		n.fields = map[string]node{}
		for name, field := range value {
			n.fields[strings.ToLower(name)] = nodeOf(field)
		}
	case []any:
		n.items = lists.Map(value, nodeOf)
	default:
		n.text = fmt.Sprint(value)
	}
	return n
}

// parseJSON reads the first value and, like ecspresso, nothing after it.
func parseJSON(path, text string) (node, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var decoded any
	if err := decoder.Decode(&decoded); err != nil {
		end := len(strings.TrimSpace(text))
		if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
			end = max(0, int(fault.Offset)-1)
		}
		return node{}, syntaxError(path, "JSON", 1+strings.Count(text[:end], "\n"), err.Error())
	}
	return nodeOf(decoded), nil
}

var yamlFault = regexp.MustCompile(`line (\d+): (.*)`)

func parseYAML(path, text string) (node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		line, reason := locate(yamlFault, strings.TrimPrefix(err.Error(), "yaml: "))
		return node{}, syntaxError(path, "YAML", line, reason)
	}
	if len(document.Content) == 0 {
		return node{}, nil
	}
	return anchors{}.nodeOf(document.Content[0]), nil
}

// anchors holds what has been read, so that an alias costs nothing and cannot contain itself.
type anchors map[*yaml.Node]node

// nodeOf keeps scalars as they were written: decoding would round a token as a number.
func (a anchors) nodeOf(from *yaml.Node) node {
	var n node
	switch from.Kind {
	case yaml.AliasNode:
		return a[from.Alias]
	case yaml.SequenceNode:
		n.items = lists.Map(from.Content, a.nodeOf)
	case yaml.MappingNode:
		n.fields = map[string]node{}
		for i := 0; i+1 < len(from.Content); i += 2 {
			name, value := strings.ToLower(from.Content[i].Value), a.nodeOf(from.Content[i+1])
			if name != "<<" {
				n.fields[name] = value
				continue
			}
			for _, merged := range append([]node{value}, value.items...) {
				for name, field := range merged.fields {
					if _, own := n.fields[name]; !own {
						n.fields[name] = field
					}
				}
			}
		}
	default:
		if from.Tag != "!!null" {
			n.text = from.Value
		}
	}
	a[from] = n
	return n
}

// locate splits a parser's message by a pattern with two groups, the line and the reason.
func locate(pattern *regexp.Regexp, message string) (int, string) {
	match := pattern.FindStringSubmatch(message)
	if match == nil {
		return 0, message
	}
	line, _ := strconv.Atoi(match[1])
	return line, match[2]
}

// faultAt takes 0 for the line where the whole file is at fault.
func faultAt(path string, line int, summary, fix string) *diag.Error {
	return &diag.Error{Place: diag.Place{File: path, Line: line}, Summary: summary, Fix: fix}
}

func syntaxError(path, language string, line int, reason string) *diag.Error {
	return faultAt(path, line, fmt.Sprintf("This is not valid %s: %s.", language, reason),
		"Correct the file. `ecspresso render config task-definition service-definition` checks it.")
}
