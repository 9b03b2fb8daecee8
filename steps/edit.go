package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/google/shlex"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/internal/secret"
	"github.com/tfhatch/tfhatch/runner"
)

// editable is a value that the user can change before the start.
type editable struct {
	field  runner.Field // its Default is the present value
	source string
	set    func(answer string)
}

func (e editable) String() string {
	value := cmp.Or(shortened(e.field.Default), "not set")
	if e.field.Secret {
		value = secret.Hidden
	}
	return strings.TrimSuffix(fmt.Sprintf("%s: %s  (%s)", e.field.Label, value, e.source), "  ()")
}

// editSettings lets the user change one value. Everything is then read and checked again.
func (u *up) editSettings(ctx context.Context, t *runner.Task) error {
	items := u.editables()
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
func (u *up) offerToCorrect(ctx context.Context, t *runner.Task, cause error) error {
	if !t.CanAsk() || ctx.Err() != nil {
		return cause
	}
	failure := u.main.explain(ctx, "The check", cause)
	if failure.Patience > 0 || u.main.cloud == nil || (!u.answers.unsaved && !diagnose.IsMissingRepository(failure.ID)) {
		return failure
	}
	choices := []string{"Change a setting", "Show the whole error"}
	answers, err := t.Ask(ctx, runner.Form{Title: "The check failed", Fields: []runner.Field{{Label: failure.Summary, Help: failure.Fix, Choices: choices}}})
	if err != nil || answers[0] != choices[0] {
		return failure
	}
	return nil
}

func (u *up) editables() []editable {
	var items []editable
	// The steps that are there already fit only roots of one kind.
	roots := slices.DeleteFunc(slices.Clone(u.all), func(dir string) bool { return project.IsTerragrunt(dir) != u.hasUnits() })
	// What was answered for a saved environment is not for another.
	startOver := func(root choice, choosesAgain bool) {
		if u.env.stored != nil {
			u.answers = newAnswers()
		}
		u.answers.root, u.answers.choosesAgain = root, choosesAgain
	}
	if u.env.stored != nil && u.opts.Env == "" {
		field := runner.Field{Label: "Environment", Default: u.env.stored.Name, Choices: []string{u.env.stored.Name, "(another, or a new one)"}}
		items = append(items, editable{field, u.env.name.source, func(string) { startOver(choice{u.rootDir(), u.chosen.source}, true) }})
	}
	if len(roots) > 1 && (u.env.stored == nil || u.opts.Env == "") {
		items = append(items, editable{runner.Field{Label: "Root", Default: u.shown(u.rootDir()), Choices: u.shownAll(roots)}, u.chosen.source,
			func(answer string) { startOver(choice{u.resolve(answer), answered}, false); u.answers.unsaved = true }})
	}
	own := func(list func(*stack) []editable) {
		for _, s := range u.stacks {
			for _, item := range list(s) {
				item.field.Label = s.titled(item.field.Label)
				items = append(items, item)
			}
		}
	}
	own((*stack).editableSettings)
	for _, a := range u.artifacts {
		items = append(items, u.editableRecipe(a)...)
	}
	own((*stack).editableVariables)
	return items
}

func word(label string, current choice, into *choice) editable {
	return editable{runner.Field{Label: label, Default: current.value, Check: oneWord}, current.source,
		func(answer string) { *into = choice{strings.TrimSpace(answer), answered} }}
}

func (s *stack) editableSettings() []editable {
	said := s.answers.of(s.dir)
	var items []editable
	if s.bucket.missing && s.bucket.declared == nil && s.bucket.madeBy == "" && s.google != nil {
		location := word("Bucket location", s.bucket.location, &said.bucketLocation)
		location.field.Help = locationField("").Help
		items = append(items, location, word("Bucket project", s.bucket.project, &said.bucketProject))
	}
	if s.isUnit() {
		return items
	}
	// The state and the files of a saved environment are what it is. With others it would be another.
	isFree := s.entry == nil
	if s.hasStore() && isFree {
		for _, setting := range []runner.Field{{Label: "bucket", Default: s.backend.Bucket, Check: oneWord}, {Label: s.backend.PlaceSetting(), Default: s.backend.Prefix}} {
			name := setting.Label
			setting.Label, setting.Help = "State "+name, "State that is kept elsewhere now is not moved."
			items = append(items, editable{setting, s.stateFact().Source, func(answer string) {
				said.setBackend(name, strings.TrimSpace(answer))
			}})
		}
	}
	if isFree {
		items = append(items, word("Workspace", s.workspace, &said.workspace))
	}
	// A project that the provider block names changes with its variable.
	if fact := s.projectFact(); s.cloudKind() == project.Google && s.provider.ProjectSource != project.BlockSource && !s.isAppliedAsItIs() {
		items = append(items, word("Project", choice{fact.Value, fact.Source}, &said.project))
	}
	if s.region.value != "" {
		items = append(items, word("Region", s.region, &said.region))
	}
	file := func(label string, args []project.VarArg, offered []string, into **string) {
		item := editable{field: runner.Field{Label: label, Default: noFile}, set: func(answer string) { *into = s.answeredFile(answer) }}
		if i := slices.IndexFunc(args, func(arg project.VarArg) bool { return arg.File != "" }); i >= 0 {
			item.field.Default, item.source, offered = s.shown(args[i].File), args[i].Source, append(offered, args[i].File)
		}
		if item.field.Choices = append(s.shownAll(slices.Compact(slices.Sorted(slices.Values(offered)))), noFile); len(offered) > 0 && isFree {
			items = append(items, item)
		}
	}
	file("File of values", s.vars, s.offeredVarFiles(), &said.varFile)
	file("File for the backend", s.backendConfig, s.offeredBackendFiles(), &said.backendFile)
	return items
}

// editableVariables lists once a variable that was answered once for several roots.
func (s *stack) editableVariables() (items []editable) {
	filled := s.filledVariables()
	for _, v := range s.root.Variables {
		sharing := slices.DeleteFunc(slices.Clone(s.stacks), func(other *stack) bool {
			return other != s && !slices.ContainsFunc(other.root.Variables, func(own project.Variable) bool {
				return isNamesake(v, own) && v.Source == answered && own.Source == answered
			})
		})
		if sharing[len(sharing)-1] != s {
			continue
		}
		field := runner.Field{Label: "var." + v.Name, Help: v.Description, Default: cmp.Or(filled[v.Name], v.Value), Secret: v.Secret, Check: v.Check}
		items = append(items, editable{field, s.sourceOf(v), func(answer string) {
			for _, root := range sharing {
				root.answerVariable(v, answer)
			}
		}})
	}
	return items
}

func (u *up) editableRecipe(a *artifact) (items []editable) {
	r := a.recipe
	add := func(label, help string, current choice, check func(string) error, set func(*imageSettings, choice)) {
		field := runner.Field{Label: label + " of " + a.key, Help: help, Default: current.value, Check: check}
		items = append(items, editable{field, current.source, func(answer string) {
			said := u.answers.images[a.key]
			set(&said, choice{strings.TrimSpace(answer), answered})
			u.answers.images[a.key] = said
		}})
	}
	if a.spec.Chosen {
		field := runner.Field{Label: "Reference of " + a.key, Help: "Where the image is pushed.", Default: a.ref, Check: func(answer string) error {
			_, err := registry.Normalise(strings.TrimSpace(answer))
			return err
		}}
		items = append(items, editable{field, cmp.Or(a.owner.imageRefs[a.spec.Name].source, "chosen by tfhatch"), func(answer string) {
			u.answers.of(a.owner.dir).imageRefs[a.spec.Name] = choice{strings.TrimSpace(answer), answered}
		}})
	}
	if !u.needsBuild(a) || !r.settled {
		return items
	}
	add("Dockerfile", "Found here: "+strings.Join(u.shownAll(u.catalog.Dockerfiles()), ", "), choice{u.shown(r.dockerfile.value), r.dockerfile.source},
		u.isPath("file"), func(said *imageSettings, answer choice) { said.dockerfile = choice{u.resolve(answer.value), answered} })
	add("Context", "The folder that COPY takes its files from.", choice{u.shown(r.context.value), r.context.source},
		u.isPath("folder"), func(said *imageSettings, answer choice) { said.context = choice{u.resolve(answer.value), answered} })
	if stages := r.found.Stages; len(stages) > 0 {
		add("Target", "Empty for the last stage, or one of: "+strings.Join(stages, ", "), r.target, func(answer string) error {
			if answer = strings.TrimSpace(answer); answer != "" && !slices.Contains(stages, answer) {
				return errors.New("the Dockerfile has no such stage")
			}
			return nil
		}, func(said *imageSettings, answer choice) { said.target = answer })
	}
	add("Build arguments", `Such as: VERSION=1 "TITLE=My app"`, choice{spellArgs(r.args), r.argsFrom},
		func(answer string) error {
			_, err := parseEach(answer, parseArg)
			return cmp.Or(err, checkArgValue(answer))
		},
		func(said *imageSettings, answer choice) {
			said.args, _ = parseEach(answer.value, parseArg)
			said.args = withSecretsOf(r.args, said.args)
			said.argsFrom, said.replacesArgs = answered, true
		})
	add("Build secrets", "Where they are, not their values: id=npmrc,src=.npmrc id=token,env=TOKEN", choice{u.spellSecrets(r.secrets), r.secretsFrom},
		func(answer string) error { _, err := parseEach(answer, u.parseSecret); return err },
		func(said *imageSettings, answer choice) {
			said.secrets, _ = parseEach(answer.value, u.parseSecret)
			said.secretsFrom, said.replacesSecrets = answered, true
		})
	return items
}

func (u *up) isPath(kind string) func(string) error {
	return func(answer string) error {
		if checkout.KindOf(u.resolve(strings.TrimSpace(answer))) != kind {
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

// spellArgs is for showing, so it leaves out a secret's value.
func spellArgs(args []docker.Arg) string {
	var words []string
	for _, arg := range withoutSecrets(args) {
		words = append(words, arg.Name+"="+arg.Value)
	}
	return shellescape.QuoteCommand(words)
}

func (u *up) spellSecrets(secrets []docker.Secret) string {
	var words []string
	for _, secret := range secrets {
		if secret.Env != "" {
			words = append(words, "id="+secret.ID+",env="+secret.Env)
		} else {
			words = append(words, "id="+secret.ID+",src="+u.shown(secret.File))
		}
	}
	return shellescape.QuoteCommand(words)
}
