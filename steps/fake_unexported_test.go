package steps_test

import (
	"encoding/json"
	"reflect"
	"unsafe"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

// The adapters keep some of what they hand over in unexported fields. Only this file reaches for those.

func unexported(pointer any, path ...string) reflect.Value {
	field := reflect.ValueOf(pointer).Elem()
	for _, name := range path {
		field = field.FieldByName(name)
	}
	return reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr()))
}

// withValues completes a change as if it had been read from a saved plan. An approval goes by those values.
func withValues(change terraform.Change, before, after attrs, forcing []string) terraform.Change {
	var known, unknown any = nil, attrs{}
	if after != nil {
		known, unknown = splitKnown(after)
	}
	var replacePaths [][]string
	for _, name := range forcing {
		replacePaths = append(replacePaths, []string{name})
	}
	change.Before, change.After = jsonOf(before), jsonOf(known)
	saved := jsonOf(attrs{"before": before, "after": known, "after_unknown": unknown, "replace_paths": replacePaths})
	if err := json.Unmarshal(saved, unexported(&change, "change").Interface()); err != nil {
		panic(err)
	}
	return change
}

func setRefreshed(plan *terraform.Plan, addresses map[string]bool) {
	unexported(plan, "refreshed").Elem().Set(reflect.ValueOf(addresses))
}

// insideOf gives what a builder is sent: the files are named as in the context.
func insideOf(contents docker.Contents) (source docker.Source, labels map[string]string, files []string) {
	for _, file := range unexported(&contents, "files").Elem().Seq2() {
		files = append(files, file.FieldByName("name").String())
	}
	source = unexported(&contents, "source").Elem().Interface().(docker.Source)
	return source, unexported(&source, "labels").Elem().Interface().(map[string]string), files
}
