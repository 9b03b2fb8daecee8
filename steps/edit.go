package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/shlex"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/internal/secret"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// editable is a value that the user can change before the start.
type editable struct {
	field  runner.Field // its Default is the present value
	source string
	set    func(answer string)
}

func (e editable) String() string {
	value := cmp.Or(prose.Shortened(e.field.Default), "not set")
	if e.field.Secret {
		value = secret.Hidden
	}
	return strings.TrimSuffix(fmt.Sprintf("%s: %s  (%s)", e.field.Label, value, e.source), "  ()")
}

// editSettings lets the user change one value. Everything is then read and checked again.
func editSettings(ctx context.Context, t *runner.Task, u *up) error {
	items := editables(u)
	lines := []string{"Nothing: go back"}
	for _, item := range items {
		lines = append(lines, item.String())
	}
	picked, err := t.Ask(ctx, runner.Form{Title: "Settings", Fields: []runner.Field{{Label: "What should change?", Choices: lines}}, Back: lines[:1]})
	if err != nil || picked[0] == lines[0] {
		return err
	}
	item := items[slices.Index(lines, picked[0])-1]
	answers, err := t.Ask(ctx, runner.Form{Title: "Settings", Fields: []runner.Field{item.field}, Back: []string{item.field.Default}})
	if err == nil && answers[0] != item.field.Default {
		u.answers.unsaved = u.answers.unsaved || !item.field.Secret
		item.set(answers[0])
	}
	return err
}

// offerToCorrect is for a check that may have failed on a mistyped answer or a
// wrong value. It returns the failure, unless the user would rather change a setting.
func offerToCorrect(ctx context.Context, t *runner.Task, u *up, cause error) error {
	if !t.CanAsk() || ctx.Err() != nil {
		return cause
	}
	failure := u.main.explain(ctx, "The check", cause)
	if failure.Patience > 0 || u.main.account == nil || (!u.answers.unsaved && !diagnose.IsMissingRepository(failure.ID)) {
		return failure
	}
	choices := []string{"Change a setting", "Show the whole error"}
	answers, err := t.Ask(ctx, runner.Form{Title: "The check failed", Fields: []runner.Field{{Label: failure.Summary, Help: failure.Fix, Choices: choices}}})
	if err != nil || answers[0] != choices[0] {
		return failure
	}
	return nil
}

func editables(u *up) []editable {
	var items []editable
	// The steps that are there already fit only roots of one kind.
	roots := slices.DeleteFunc(slices.Clone(u.all), func(dir string) bool { return project.IsTerragrunt(dir) != u.hasUnits() })
	// What was answered for a saved environment is not for another.
	startOver := func(root sourced.Value, choosesAgain bool) {
		if u.env.stored != nil {
			u.answers = newAnswers()
		}
		u.answers.root, u.answers.choosesAgain = root, choosesAgain
	}
	if u.env.stored != nil && u.opts.Env == "" {
		field := runner.Field{Label: "Environment", Default: u.env.stored.Name, Choices: []string{u.env.stored.Name, "(another, or a new one)"}}
		items = append(items, editable{field, u.env.name.Source, func(string) { startOver(sourced.Value{Text: u.rootDir(), Source: u.chosen.Source}, true) }})
	}
	if len(roots) > 1 && (u.env.stored == nil || u.opts.Env == "") {
		items = append(items, editable{runner.Field{Label: "Root", Default: u.Shown(u.rootDir()), Choices: u.ShownAll(roots)}, u.chosen.Source,
			func(answer string) {
				startOver(sourced.Value{Text: u.Resolve(answer), Source: answered}, false)
				u.answers.unsaved = true
			}})
	}
	own := func(list func(*stack) []editable) {
		for _, s := range u.stacks {
			for _, item := range list(s) {
				item.field.Label = s.titled(item.field.Label)
				items = append(items, item)
			}
		}
	}
	own(editableSettings)
	for _, a := range u.images.artifacts {
		items = append(items, editableRecipe(u, a)...)
	}
	own(editableVariables)
	return items
}

func word(label string, current sourced.Value, into *sourced.Value) editable {
	return editable{runner.Field{Label: label, Default: current.Text, Check: prose.OneWord}, current.Source,
		func(answer string) { *into = sourced.Value{Text: strings.TrimSpace(answer), Source: answered} }}
}

func editableSettings(s *stack) []editable {
	said := s.run.answers.of(s.dir)
	var items []editable
	if s.bucket.Missing && s.bucket.Declared == nil && s.bucket.MadeBy == "" && !s.bucket.IsBackends() {
		location := word("Bucket location", s.bucket.Location, &said.bucketLocation)
		location.field.Help = locationField("").Help
		items = append(items, location, word("Bucket project", s.bucket.Project, &said.bucketProject))
	}
	if s.isUnit() {
		return items
	}
	// The state and the files of a saved environment are what it is. With others it would be another.
	isFree := s.entry == nil
	if s.hasStore() && isFree {
		for _, setting := range []runner.Field{{Label: "bucket", Default: s.backend.Bucket, Check: prose.OneWord}, {Label: s.backend.PlaceSetting(), Default: s.backend.Prefix}} {
			name := setting.Label
			setting.Label, setting.Help = "State "+name, "State that is kept elsewhere now is not moved."
			items = append(items, editable{setting, stateFact(s.root0).Source, func(answer string) {
				said.setBackend(name, strings.TrimSpace(answer))
			}})
		}
	}
	if isFree {
		items = append(items, word("Workspace", s.workspace, &said.workspace))
	}
	// A project that the provider block names changes with its variable.
	if fact := projectFact(s.root0); s.cloudKind() == project.DefaultCloud && s.provider.ProjectSource != project.BlockSource && !s.isAppliedAsItIs() {
		items = append(items, word("Project", sourced.Value{Text: fact.Value, Source: fact.Source}, &said.chosenProject))
	}
	if s.chosenRegion.Text != "" {
		items = append(items, word("Region", s.chosenRegion, &said.chosenRegion))
	}
	file := func(label string, args []project.VarArg, offered []string, into **string) {
		item := editable{field: runner.Field{Label: label, Default: noFile}, set: func(answer string) { *into = answeredFile(s.run.proj, answer) }}
		if i := slices.IndexFunc(args, func(arg project.VarArg) bool { return arg.File != "" }); i >= 0 {
			item.field.Default, item.source, offered = s.Shown(args[i].File), args[i].Source, append(offered, args[i].File)
		}
		if item.field.Choices = append(s.ShownAll(slices.Compact(slices.Sorted(slices.Values(offered)))), noFile); len(offered) > 0 && isFree {
			items = append(items, item)
		}
	}
	file("File of values", s.vars, s.offeredVarFiles(), &said.varFile)
	file("File for the backend", s.backendConfig, s.offeredBackendFiles(), &said.backendFile)
	return items
}

// editableVariables lists once a variable that was answered once for several roots.
func editableVariables(s *stack) (items []editable) {
	filled := s.filledVariables()
	for _, v := range s.module.Variables {
		sharing := slices.DeleteFunc(slices.Clone(s.run.stacks), func(other *stack) bool {
			return other != s && !slices.ContainsFunc(other.module.Variables, func(own project.Variable) bool {
				return isNamesake(v, own) && v.Source == answered && own.Source == answered
			})
		})
		if sharing[len(sharing)-1] != s {
			continue
		}
		field := runner.Field{Label: "var." + v.Name, Help: v.Description, Default: cmp.Or(filled[v.Name], v.Value), Secret: v.Secret, Check: v.Check}
		items = append(items, editable{field, sourceOf(s.root0, v), func(answer string) {
			for _, root := range sharing {
				answerVariable(root.root0, v, answer)
			}
		}})
	}
	return items
}

func editableRecipe(u *up, a *artifact) (items []editable) {
	r := a.recipe
	add := func(label, help string, current sourced.Value, check func(string) error, set func(*imageSettings, sourced.Value)) {
		field := runner.Field{Label: label + " of " + a.key, Help: help, Default: current.Text, Check: check}
		items = append(items, editable{field, current.Source, func(answer string) {
			said := u.answers.images[a.key]
			set(&said, sourced.Value{Text: strings.TrimSpace(answer), Source: answered})
			u.answers.images[a.key] = said
		}})
	}
	if a.spec.Chosen {
		field := runner.Field{Label: "Reference of " + a.key, Help: "Where the image is pushed.", Default: a.ref, Check: func(answer string) error {
			_, err := registry.Normalise(strings.TrimSpace(answer))
			return err
		}}
		items = append(items, editable{field, cmp.Or(a.owner.imageRefs[a.spec.Name].Source, "chosen by tfhatch"), func(answer string) {
			u.answers.of(a.owner.dir).imageRefs[a.spec.Name] = sourced.Value{Text: strings.TrimSpace(answer), Source: answered}
		}})
	}
	if !u.images.needsBuild(a) || !r.settled {
		return items
	}
	add("Dockerfile", "Found here: "+strings.Join(u.ShownAll(u.catalog.Dockerfiles()), ", "), sourced.Value{Text: u.Shown(r.dockerfile.Text), Source: r.dockerfile.Source},
		isPath(u, "file"), func(said *imageSettings, answer sourced.Value) {
			said.dockerfile = sourced.Value{Text: u.Resolve(answer.Text), Source: answered}
		})
	add("Context", "The folder that COPY takes its files from.", sourced.Value{Text: u.Shown(r.context.Text), Source: r.context.Source},
		isPath(u, "folder"), func(said *imageSettings, answer sourced.Value) {
			said.context = sourced.Value{Text: u.Resolve(answer.Text), Source: answered}
		})
	if stages := r.found.Stages; len(stages) > 0 {
		add("Target", "Empty for the last stage, or one of: "+strings.Join(stages, ", "), r.target, func(answer string) error {
			if answer = strings.TrimSpace(answer); answer != "" && !slices.Contains(stages, answer) {
				return errors.New("the Dockerfile has no such stage")
			}
			return nil
		}, func(said *imageSettings, answer sourced.Value) { said.target = answer })
	}
	add("Build arguments", `Such as: VERSION=1 "TITLE=My app"`, sourced.Value{Text: spellArgs(r.args), Source: r.argsFrom},
		func(answer string) error {
			_, err := parseEach(answer, parseArg)
			return cmp.Or(err, checkArgValue(answer))
		},
		func(said *imageSettings, answer sourced.Value) {
			said.args, _ = parseEach(answer.Text, parseArg)
			said.args = withSecretsOf(r.args, said.args)
			said.argsFrom, said.replacesArgs = answered, true
		})
	parse := func(text string) (docker.Secret, error) { return parseSecret(u.proj, text) }
	add("Build secrets", "Where they are, not their values: id=npmrc,src=.npmrc id=token,env=TOKEN", sourced.Value{Text: spellSecrets(u.proj, r.secrets), Source: r.secretsFrom},
		func(answer string) error { _, err := parseEach(answer, parse); return err },
		func(said *imageSettings, answer sourced.Value) {
			said.secrets, _ = parseEach(answer.Text, parse)
			said.secretsFrom, said.replacesSecrets = answered, true
		})
	return items
}

func isPath(u *up, kind string) func(string) error {
	return func(answer string) error {
		if checkout.KindOf(u.Resolve(strings.TrimSpace(answer))) != kind {
			return errors.New("there is no such " + kind + " in " + u.opts.Dir)
		}
		return nil
	}
}

// parseEach splits a line as a shell would, without running one.
func parseEach[T any](line string, parse func(string) (T, error)) ([]T, error) {
	words, err := shlex.Split(line)
	if err != nil {
		return nil, errors.New("a quote is not closed")
	}
	var items []T
	for _, text := range words {
		item, err := parse(text)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}
