package builds

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
)

const (
	maxMatrixJobs = 64
	maxCallDepth  = 3
)

// workflow is the state of a GitHub workflow or composite action at one of its levels.
type workflow struct {
	*reader
	at place
	// values has what expressions can name, such as env.REGION and matrix.service.
	values     variables
	workingDir string
	depth      int
}

func (r *reader) readWorkflow(text string, at place) {
	if !mayBuild(text) && !strings.Contains(text, "uses: ./") {
		return
	}
	at.dirs, at.purpose = []string{r.top}, forShippingFromCI
	values := variables{"github.workspace": r.top, "env.GITHUB_WORKSPACE": r.top}
	workflow{reader: r, at: at, values: values}.read(parseYAML(text), nil)
}

func (w workflow) read(document node, inputs variables) {
	w.values = maps.Clone(w.values)
	for _, declared := range []node{document.get("inputs"), document.get("on", "workflow_call", "inputs")} {
		for input, settings := range declared.fields() {
			if fallback := settings.get("default"); fallback.isText() {
				w.values.set("inputs."+input, w.text(fallback))
			}
		}
	}
	maps.Copy(w.values, inputs)
	w = w.enter(document)
	w.steps(document.get("runs", "steps"))
	for id, job := range document.get("jobs").fields() {
		for _, combination := range matrixJobs(job.get("strategy", "matrix")) {
			if !w.spend(w.size()) {
				return
			}
			inJob := w
			inJob.at, inJob.values = w.at.labelled(id), maps.Clone(w.values)
			maps.Copy(inJob.values, combination)
			inJob = inJob.enter(job)
			inJob.call(job)
			inJob.steps(job.get("steps"))
		}
	}
}

// size is the cost of one more copy of the values.
func (w workflow) size() int { return 16 * len(w.values) }

// enter takes on the name, variables and working directory of a workflow, job or step.
func (w workflow) enter(level node) workflow {
	w.values = maps.Clone(w.values)
	for variable, value := range level.get("env").fields() {
		w.values.set("env."+variable, w.text(value))
	}
	w.at = w.at.labelled(w.text(level.get("name")))
	w.workingDir = cmp.Or(w.text(level.get("working-directory")), w.text(level.get("defaults", "run", "working-directory")), w.workingDir)
	return w
}

func (w workflow) steps(steps node) {
	for _, step := range steps.items() {
		if !w.spend(w.size()) {
			return
		}
		inStep := w.enter(step)
		if script := step.get("run"); script.isText() {
			inStep.runScript(script)
		} else if strings.HasPrefix(step.get("uses").Value, "docker/build-push-action") {
			inStep.buildAndPush(step)
		} else {
			inStep.call(step)
		}
	}
}

func (w workflow) runScript(script node) {
	vars := variables{}
	for key, value := range w.values {
		if variable, ok := strings.CutPrefix(key, "env."); ok {
			vars[variable] = value
		}
	}
	at := w.at.in(w.workingDir)
	at.line = script.firstLine()
	w.newShell(at, vars).run(w.text(script))
}

// buildAndPush reads Docker's own action, which pays no heed to the working directory.
func (w workflow) buildAndPush(step node) {
	with := step.get("with")
	context := cmp.Or(w.text(with.get("context")), ".")
	build := request{
		dockerfile: w.text(with.get("file")), context: context, target: w.text(with.get("target")),
		args: strings.Split(w.text(with.get("build-args")), "\n"),
		tags: strings.FieldsFunc(w.text(with.get("tags")), func(r rune) bool { return r == ',' || r == '\n' }),
	}
	if folder, ok := strings.CutPrefix(context, "{{defaultContext}}"); ok {
		build.context = cmp.Or(strings.TrimPrefix(folder, ":"), ".")
		build.dockerfile = build.context + "/" + cmp.Or(build.dockerfile, "Dockerfile")
	}
	w.at.line = step.Line
	w.add(build, w.at)
}

// call follows a step into a composite action, or a job into a workflow, of the same repository.
func (w workflow) call(caller node) {
	uses := caller.get("uses").Value
	path := resolve(w.top, uses)
	if !strings.HasPrefix(uses, "./") || w.depth >= maxCallDepth || !checkout.Within(w.top, path) {
		return
	}
	inputs := variables{}
	for input, value := range caller.get("with").fields() {
		inputs.set("inputs."+input, w.text(value))
	}
	for _, file := range []string{path, filepath.Join(path, "action.yml"), filepath.Join(path, "action.yaml")} {
		if text, err := readText(file); err == nil && w.spend(len(text)) && (mayBuild(text) || strings.Contains(text, "uses: ./")) {
			w.at.file, w.workingDir, w.depth = file, "", w.depth+1
			w.read(parseYAML(text), inputs)
			return
		}
	}
}

var expression = regexp.MustCompile(`\$\{\{.*?\}\}`)

// text fills in the expressions that are a name, or names and literals joined by ||.
func (w workflow) text(n node) string {
	if !w.spend(len(n.Value)) {
		return unknown
	}
	return expression.ReplaceAllStringFunc(n.Value, func(found string) string {
		for choice := range strings.SplitSeq(found[3:len(found)-2], "||") {
			choice = strings.TrimSpace(choice)
			value, isSet := w.values[choice]
			switch {
			case strings.HasPrefix(choice, "'") && strings.Count(choice, "'") == 2:
				return strings.Trim(choice, "'")
			case value != "" && w.spend(len(value)):
				return value
			case !isSet && (!strings.HasPrefix(choice, "matrix.") || w.values["matrix"] == unknown || strings.Contains(choice, " ")):
				return unknown
			}
		}
		return ""
	})
}
