package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
	"github.com/tfhatch/tfhatch/steps/options"
)

func inspectWith(env tools.Set, opts options.Options) (Inspection, []runner.Section, error) {
	i := inspector{up: newUp(env, opts), result: Inspection{
		Schema: inspectionSchema, Roots: []InspectedRoot{}, Images: []InspectedImage{}, SelfPushed: []SelfPushedImage{},
		Deferred: []DeferredResource{}, Gates: []InspectedGate{}, Problems: []runner.Failure{},
	}}
	i.offline = true
	if err := i.inspect(); err != nil {
		return Inspection{}, nil, masked(i.failure(err), i.mask)
	}
	i.sections = append(i.sections, runner.Section{Title: "To settle or to check", Problems: i.result.Problems})
	return masked(i.result, i.mask), masked(i.sections, i.mask), nil
}

type inspector struct {
	*up
	result   Inspection
	sections []runner.Section
	mask     inspectMask
	seen     []*stack
}

func (i *inspector) failure(err error) *runner.Failure {
	return i.main.explain(context.Background(), "Reading the project", err)
}

func (i *inspector) problem(failures ...runner.Failure) {
	for _, failure := range failures {
		if !slices.Contains(i.result.Problems, failure) {
			i.result.Problems = append(i.result.Problems, failure)
		}
	}
}

func (i *inspector) inspect() error {
	if err := i.survey(); err != nil {
		return err
	}
	isOpen := len(i.env.open) > 0
	if isOpen {
		i.problem(i.severalEnvironments(i.env.open))
	} else if len(i.candidates) > 1 {
		i.problem(i.severalRoots())
	}
	i.result.Environment = i.namedEnvironment()
	for _, e := range i.config.Environments {
		i.result.Environments = append(i.result.Environments, e.Name)
	}
	i.sections = append(i.sections, runner.Section{Title: "From " + config.Name, Facts: i.environmentFact()})
	var firstErr error
	for _, dir := range i.candidates {
		// One environment that cannot be read does not hide the others.
		if len(i.candidates) > 1 {
			if err := i.chooseEnvironment(dir); err != nil {
				firstErr = cmp.Or(firstErr, err)
				i.problem(*i.failure(err))
				continue
			} else if len(i.env.open) > 0 && !isOpen {
				i.problem(i.severalEnvironments(i.env.open))
			}
		}
		if err := cmp.Or(i.readChain(dir), i.inspectChain()); err != nil {
			firstErr = cmp.Or(firstErr, err)
			i.problem(*i.failure(err))
		}
	}
	if len(i.seen) == 0 || (len(i.candidates) == 1 && firstErr != nil) {
		return firstErr
	}
	if err := i.checkVariableNames(i.seen); err != nil {
		return err
	}
	var keys []string
	for _, image := range i.result.Images {
		keys = append(keys, image.Name)
	}
	strays, err := i.checkImageNames(i.seen, keys)
	i.problem(strays...)
	return err
}

func (i *inspector) inspectChain() error {
	if !slices.Contains(i.stacks, i.main) {
		return nil // it could not be read
	}
	i.artifacts = nil
	defer i.mask.learn(i.up)
	for _, s := range i.stacks {
		s.images = nil
		for _, spec := range s.wantedImages() {
			if slices.ContainsFunc(s.images, func(img *image) bool { return isOutside(spec) && img.SameAs(spec) }) {
				continue
			}
			img := &image{Image: spec, outside: isOutside(spec), artifact: &artifact{spec: spec, owner: s}}
			if known := slices.IndexFunc(i.artifacts, func(a *artifact) bool { return spec.Ref != "" && a.spec.SameAs(spec) }); known >= 0 {
				img.artifact = i.artifacts[known]
			} else {
				img.key = uniqueKey(cmp.Or(spec.Name, append(spec.Hints(), "image")[0]), i.imageKeys())
				i.artifacts = append(i.artifacts, img.artifact)
			}
			s.images = append(s.images, img)
		}
	}
	recipes, err := i.findRecipes(i.artifacts)
	if err != nil {
		return err
	}
	for n, a := range i.artifacts {
		a.recipe = recipes[n]
	}
	if err := i.checkStepsCanRun(); err != nil {
		i.problem(*i.failure(err))
	}
	if _, form := i.openArguments(); form != nil {
		i.problem(form.Unanswered)
	}
	if i.hasUnits() {
		i.inspectEnvironment()
	}
	for _, s := range i.stacks {
		if !s.isUnit() && !slices.ContainsFunc(i.seen, func(seen *stack) bool { return seen.dir == s.dir }) {
			i.seen = append(i.seen, s)
			i.inspectRoot(s)
		}
	}
	for _, g := range i.gates {
		if i.result.Gates = append(i.result.Gates, i.inspectedGate(g)); g.deployer != nil && len(g.deployer.unset()) > 0 {
			i.problem(g.deployer.missingEnv())
		}
	}
	i.sections = append(i.sections, runner.Section{Title: "Outside Terraform, for " + i.Shown(i.rootDir()), Facts: i.gateFacts(), Items: i.projectCommands()})
	if failure, ok := errors.AsType[*runner.Failure](i.checkStatesApart()); ok {
		i.problem(*failure)
	}
	return nil
}

func (i *inspector) inspectRoot(s *stack) {
	root := s.inspected()
	i.result.Roots = append(i.result.Roots, root)
	facts := s.facts()
	title := "Root " + root.Path
	if why := facts[0].Source; why != "" {
		title += " (" + why + ")"
	}
	if facts = facts[1:]; !s.lacksProject() {
		facts = append(facts, s.cloudFacts()...)
	}
	for _, address := range s.module.UnreadModules {
		facts = append(facts, runner.Fact{Label: "Not read", Value: address, Source: "remote; read after init"})
	}
	i.sections = append(i.sections, runner.Section{Title: title, Facts: append(facts, s.workloadFacts()...)})

	variables := runner.Section{Title: "Variables of " + root.Path}
	for _, v := range root.Variables {
		value := "(sensitive)"
		switch {
		case v.Value != nil:
			value = cmp.Or(prose.Shortened(*v.Value), `""`)
		case v.Source == nil:
			value = "(no value)"
		case !v.Sensitive:
			value = "from its image"
		}
		variables.Facts = append(variables.Facts, runner.Fact{Label: v.Name, Value: value, Source: *cmp.Or(v.Source, new(""))})
	}
	i.sections = append(i.sections, variables)

	i.inspectImages(s)
	i.inspectDeferred(s)
	i.listSteps(root)
	i.problem(s.openQuestions()...)
	i.problem(s.cautions()...)
}

func (i *inspector) inspectDeferred(s *stack) {
	held := runner.Section{Title: "Held back in " + s.Shown(s.dir) + " until the push"}
	if len(s.module.Gates) > 0 || s.isUnit() {
		held.Title = "Held back in " + s.Shown(s.dir)
	}
	for _, deferred := range s.module.Deferred {
		if s.isUnit() && s.module.Unit.SourceUnread {
			deferred.Address = "*" // its addresses are not known yet
		}
		i.result.Deferred = append(i.result.Deferred, DeferredResource{s.shownRoot(), s.shownAddress(deferred.Address), deferred.Because, s.Where(deferred.Place)})
		held.Items = append(held.Items, runner.Change{Subject: deferred.Address, Note: deferred.Because})
	}
	i.sections = append(i.sections, held)
}

func (i *inspector) listSteps(root InspectedRoot) {
	steps := runner.Section{Title: "Steps for " + root.Path + ", each unless it is done"}
	for n, step := range root.Steps {
		steps.Items = append(steps.Items, runner.Change{Subject: fmt.Sprintf("%d. %s", n+1, step.Title)})
	}
	i.sections = append(i.sections, steps)
}

func (i *inspector) inspectImages(s *stack) {
	for _, img := range s.images {
		if img.owner != s {
			continue
		}
		i.result.Images = append(i.result.Images, s.inspectedImage(img))
		facts := []runner.Fact{{Label: "Reference", Value: cmp.Or(img.Pattern(), "none: the project creates no repository"), Source: s.imageSource(img.Image)}}
		if img.Placeholder != "" {
			facts = append(facts, runner.Fact{Label: "Starts on", Value: img.Placeholder})
		}
		i.sections = append(i.sections, runner.Section{Title: "Image " + img.key, Facts: append(facts, s.recipeFacts(img.recipe)...)})

		if doubt := s.doubtAbout(img.artifact); doubt != nil {
			i.problem(*doubt)
		} else {
			i.problem(s.buildCautions(img.artifact)...)
		}
		if img.Undeclared {
			failure := s.noRepository(img.Image, "which this project does not create")
			failure.NeedsInput = false // it may be there all the same
			i.problem(*failure)
		}
	}
	pushed := runner.Section{Title: "Pushed by " + s.Shown(s.dir) + " itself"}
	for _, spec := range s.module.SelfPushed {
		i.result.SelfPushed = append(i.result.SelfPushed, SelfPushedImage{s.shownRoot(), known(spec.Ref), spec.PushedBy})
		pushed.Items = append(pushed.Items, runner.Change{Subject: cmp.Or(spec.Placeholder, spec.Pattern()), Note: "by " + spec.PushedBy})
	}
	i.sections = append(i.sections, pushed)
}

// openQuestions lists what a deploy would have to ask, or would stop at.
func (s *stack) openQuestions() (list []runner.Failure) {
	if s.isMain && len(s.undecided) > 0 {
		return nil // each environment has its own answers
	}
	mixed, _ := s.mixedEnvironments()
	for _, failure := range []*runner.Failure{mixed, s.undecidedRoot(), s.valuesInDoubt()} {
		if failure != nil {
			list = append(list, *failure)
		}
	}
	if len(s.module.Missing) > 0 {
		failure := s.missingVariables(s.missingInFileOrder(), []*stack{s})
		failure.Detail = ""
		list = append(list, failure)
	} else if s.lacksProject() && (!s.isUnit() || !s.module.Unit.Unsettled) {
		failure, _ := s.missingProject()
		list = append(list, failure)
	}
	if s.lacksPlace() && !s.isUnit() && s.backend.Bucket == "" {
		list = append(list, s.missingBucket())
	} else if s.lacksPlace() && !s.isUnit() {
		list = append(list, s.missingKey())
	}
	if setting := s.unclearState(); setting != "" {
		list = append(list, s.stateIsUnclear(setting))
	}
	for _, fault := range s.module.Faults {
		list = append(list, *s.badProject(fault))
	}
	for i := range list {
		list[i].NeedsInput = true
	}
	if files := s.offeredVarFiles(); len(files) > 0 && len(s.module.Missing)+len(s.varFiles()) == 0 && s.entry == nil && !s.isUnit() {
		list = append(list, runner.Failure{
			ID: "unused-var-files", Summary: "Terraform does not load these by itself: " + strings.Join(s.ShownAll(files), ", ") + ".",
			Fix: "Choose one with --var-file, if it is meant for this deploy.",
		})
	}
	return list
}
