package steps

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tfhatch/tfhatch/internal/starter"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/options"
)

// The settings of a starter: from flags, else from a form.

func starterSpec(opts options.Options, chosen Starter) starter.Spec {
	return starter.Spec{
		Project: opts.Project, Region: opts.Region, StateBucket: opts.StateBucket, Public: chosen.Public,
		Service:      cmp.Or(chosen.Service, starter.SuggestService(filepath.Base(opts.Dir))),
		Environments: starter.Environments(cmp.Or(chosen.Environments, "dev")),
	}
}

// starterFault is the first thing that is missing or against the cloud's rules, or nil.
func starterFault(spec starter.Spec) *runner.Failure {
	if spec.Project == "" || spec.Region == "" {
		return &runner.Failure{
			ID: "missing-settings", Summary: "A new project needs a " + starter.Cloud + " project and a region.",
			Fix: "Pass --project ID --region REGION, or run tfhatch new in a terminal to be asked.",
		}
	}
	for _, setting := range []struct {
		what, flag string
		err        error
	}{
		{fmt.Sprintf("The project %q", spec.Project), "--project", starter.CheckProject(spec.Project)},
		{fmt.Sprintf("The region %q", spec.Region), "--region", starter.CheckRegion(spec.Region)},
		{fmt.Sprintf("The service's name %q", spec.Service), "--service", starter.CheckService(spec.Service)},
		{"The list of environments", "--environments", starter.CheckEnvironments(spec.Environments)},
		{"A name", "--service or --environments", spec.CheckNames()},
		{fmt.Sprintf("The state bucket %q", spec.Bucket()), "--state-bucket", starter.CheckBucket(spec.Bucket())},
	} {
		if setting.err != nil {
			return &runner.Failure{ID: "bad-name", Summary: fmt.Sprintf("%s is not valid: %v.", setting.what, setting.err), Fix: "Pass another with " + setting.flag + "."}
		}
	}
	return nil
}

// askStarter returns valid settings. Those that are so already are shown in a form only for editing.
func askStarter(ctx context.Context, t *runner.Task, spec starter.Spec, edits bool) (starter.Spec, error) {
	for fault := starterFault(spec); edits || fault != nil; fault, edits = starterFault(spec), false {
		form := starterForm(spec, edits)
		if fault != nil {
			if form.Unanswered = *fault; fault.ID == "bad-name" {
				form.Title = fault.Summary
			}
		}
		answers, err := t.Ask(ctx, form)
		if err != nil {
			return spec, err
		}
		for i := range answers {
			answers[i] = strings.TrimSpace(answers[i])
		}
		// A bucket that was only suggested goes on following the project.
		if len(answers) > 5 && answers[5] != spec.Bucket() {
			spec.StateBucket = answers[5]
		}
		spec.Project, spec.Region, spec.Service = answers[0], answers[1], answers[2]
		spec.Public, spec.Environments = answers[3] == access(true), starter.Environments(answers[4])
	}
	return spec, nil
}

func starterForm(spec starter.Spec, edits bool) runner.Form {
	text := func(label, help, value string, check func(string) error) runner.Field {
		return runner.Field{Label: label, Help: help, Default: value, Check: func(answer string) error { return check(strings.TrimSpace(answer)) }}
	}
	// With any more help, the last field would be off a screen of 24 rows.
	form := runner.Form{Title: "A new project on " + starter.Target, Fields: []runner.Field{
		text("Project ID (of a project that exists, with billing)", "",
			cmp.Or(spec.Project, starter.SuggestProject()), starter.CheckProject),
		text("Region", "", cmp.Or(spec.Region, starter.UsualRegion), starter.CheckRegion),
		text("Service name", "No other app in the project may have it. Each environment adds its name.", spec.Service, starter.CheckService),
		{Label: "Access", Help: "A private service answers only callers whom IAM allows.", Choices: []string{access(false), access(true)}, Default: access(spec.Public)},
		text("Environments", "Such as: dev, prod. The first is deployed first.", strings.Join(spec.Environments, ", "),
			func(list string) error { return starter.CheckEnvironments(starter.Environments(list)) }),
	}}
	// The usual name nearly always does, so the first form stays short.
	if edits || (starter.CheckBucket(spec.Bucket()) != nil && (spec.StateBucket != "" || starter.CheckProject(spec.Project) == nil)) {
		form.Fields = append(form.Fields, text("State bucket", "Its name must be unique in all of "+starter.Cloud+".", spec.Bucket(), starter.CheckBucket))
	}
	return form
}

func access(public bool) string {
	if public {
		return "public"
	}
	return "private"
}
