package discover

import (
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// RefuseDroppedArgs comes before anything is read: without those arguments, the files would mean something else.
func (p *Project) RefuseDroppedArgs() error {
	if stop, _ := JudgeDroppedArgs(p.DroppedArgs); stop != nil {
		return stop
	}
	return nil
}

// JudgeDroppedArgs stops at arguments that decide the result, and warns of the others. Either may be nil.
func JudgeDroppedArgs(args []terraform.DroppedArg) (stop, warning *runner.Failure) {
	var variables, deciding, harmless, own, foreign []string
	add := func(list *[]string, item string) {
		if !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
	for _, arg := range args {
		named := "-" + arg.Flag + " in " + arg.Variable
		if !arg.Decides() {
			add(&harmless, named)
			continue
		}
		add(&variables, arg.Variable)
		switch flag := ownFlagFor(arg); {
		case arg.Flag == "":
			named = arg.Variable + ", which has an unclosed quote"
		case flag != "":
			add(&own, flag)
		default:
			add(&foreign, "-"+arg.Flag)
		}
		add(&deciding, named)
	}
	if len(harmless) > 0 {
		warning = &runner.Failure{ID: "tf-cli-args", Summary: "These are not passed on to Terraform: " + strings.Join(harmless, ", ") + "."}
	}
	if len(deciding) == 0 {
		return nil, warning
	}
	stop = &runner.Failure{
		ID: "tf-cli-args", NeedsInput: true, Fix: "Run this first: unset " + strings.Join(variables, " "),
		Summary: "tfhatch does not pass TF_CLI_ARGS on, and the result would be another without these: " + strings.Join(deciding, ", ") + ".",
	}
	if len(own) > 0 {
		stop.Fix += "\nThen give tfhatch the same: " + strings.Join(own, " ")
	}
	if len(foreign) > 0 {
		stop.Fix += "\ntfhatch has no flag for " + strings.Join(foreign, ", ") + ". If you need that, run Terraform itself."
	}
	return stop, warning
}

// ownFlagFor is "" where tfhatch has none. It leaves out each value that could be a secret.
func ownFlagFor(arg terraform.DroppedArg) string {
	name, value, isPair := strings.Cut(arg.Value, "=")
	switch {
	case arg.Flag == "var" && !isPair:
		return "--var NAME=VALUE"
	case arg.Flag == "var-file", arg.Flag == "backend-config" && (!isPair || ((name == "bucket" || project.IsPlaceSetting(name)) && value != "")):
		return prose.Command("--"+arg.Flag, arg.Value)
	case arg.Flag == "var", arg.Flag == "backend-config":
		return prose.Command("--"+arg.Flag, name+"=VALUE")
	}
	return ""
}
