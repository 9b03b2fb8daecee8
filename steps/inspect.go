package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
	"github.com/tfhatch/tfhatch/steps/options"
)

func inspectWith(env tools.Set, opts options.Options) (Inspection, []runner.Section, error) {
	i := inspector{run: newUp(newProject(env, opts)), result: Inspection{
		Schema: inspectionSchema, Roots: []InspectedRoot{}, Images: []InspectedImage{}, SelfPushed: []SelfPushedImage{},
		Deferred: []DeferredResource{}, Gates: []InspectedGate{}, Problems: []runner.Failure{},
	}}
	i.run.offline = true
	if err := i.inspect(); err != nil {
		return Inspection{}, nil, masked(i.failure(err), i.mask)
	}
	i.sections = append(i.sections, runner.Section{Title: "To settle or to check", Problems: i.result.Problems})
	return masked(i.result, i.mask), masked(i.sections, i.mask), nil
}

type inspector struct {
	run      *up
	result   Inspection
	sections []runner.Section
	mask     inspectMask
	seen     []*root0
}

func (i *inspector) failure(err error) *runner.Failure {
	return i.run.main.explain(context.Background(), "Reading the project", err)
}

func (i *inspector) problem(failures ...runner.Failure) {
	for _, failure := range failures {
		if !slices.Contains(i.result.Problems, failure) {
			i.result.Problems = append(i.result.Problems, failure)
		}
	}
}

func (i *inspector) inspect() error {
	if err := i.run.survey(); err != nil {
		return err
	}
	isOpen := len(i.run.env.open) > 0
	if isOpen {
		i.problem(severalEnvironments(i.run.proj, i.run.env.open))
	} else if len(i.run.candidates) > 1 {
		i.problem(severalRoots(i.run.proj))
	}
	i.result.Environment = i.run.namedEnvironment()
	for _, e := range i.run.config.Environments {
		i.result.Environments = append(i.result.Environments, e.Name)
	}
	i.sections = append(i.sections, runner.Section{Title: "From " + config.Name, Facts: environmentFact(i.run.proj)})
	var firstErr error
	for _, dir := range i.run.candidates {
		// One environment that cannot be read does not hide the others.
		if len(i.run.candidates) > 1 {
			if err := chooseEnvironment(i.run.proj, dir); err != nil {
				firstErr = cmp.Or(firstErr, err)
				i.problem(*i.failure(err))
				continue
			} else if len(i.run.env.open) > 0 && !isOpen {
				i.problem(severalEnvironments(i.run.proj, i.run.env.open))
			}
		}
		err := i.run.readChain(dir)
		i.run.openSessions()
		if err = cmp.Or(err, i.inspectChain()); err != nil {
			firstErr = cmp.Or(firstErr, err)
			i.problem(*i.failure(err))
		}
	}
	if len(i.seen) == 0 || (len(i.run.candidates) == 1 && firstErr != nil) {
		return firstErr
	}
	if err := i.run.checkVariableNames(i.seen); err != nil {
		return err
	}
	var keys []string
	for _, image := range i.result.Images {
		keys = append(keys, image.Name)
	}
	strays, err := checkImageNames(i.run, i.seen, keys)
	i.problem(strays...)
	return err
}

func (i *inspector) inspectChain() error {
	if !slices.Contains(i.run.stacks, i.run.main) {
		return nil // it could not be read
	}
	i.run.images.artifacts = nil
	defer i.mask.learn(i.run)
	for _, s := range i.run.stacks {
		s.images = nil
		for _, spec := range s.wantedImages() {
			if slices.ContainsFunc(s.images, func(img *image) bool { return isOutside(spec) && img.SameAs(spec) }) {
				continue
			}
			img := &image{Image: spec, outside: isOutside(spec), artifact: &artifact{spec: spec, owner: s.root0}}
			if known := slices.IndexFunc(i.run.images.artifacts, func(a *artifact) bool { return spec.Ref != "" && a.spec.SameAs(spec) }); known >= 0 {
				img.artifact = i.run.images.artifacts[known]
			} else {
				img.key = uniqueKey(cmp.Or(spec.Name, append(spec.Hints(), "image")[0]), i.run.images.imageKeys())
				i.run.images.artifacts = append(i.run.images.artifacts, img.artifact)
			}
			s.images = append(s.images, img)
		}
	}
	recipes, err := i.run.images.findRecipes(i.run.images.artifacts)
	if err != nil {
		return err
	}
	for n, a := range i.run.images.artifacts {
		a.recipe = recipes[n]
	}
	if err := checkStepsCanRun(i.run); err != nil {
		i.problem(*i.failure(err))
	}
	if _, form := openArguments(i.run.proj); form != nil {
		i.problem(form.Unanswered)
	}
	if i.run.hasUnits() {
		i.inspectEnvironment()
	}
	for _, s := range i.run.stacks {
		if !s.isUnit() && !slices.ContainsFunc(i.seen, func(seen *root0) bool { return seen.dir == s.dir }) {
			i.seen = append(i.seen, s.root0)
			i.inspectRoot(s)
		}
	}
	for _, g := range i.run.gates {
		if i.result.Gates = append(i.result.Gates, inspectedGate(i.run, g)); g.deployer != nil && len(g.deployer.unset()) > 0 {
			i.problem(g.deployer.missingEnv())
		}
	}
	i.sections = append(i.sections, runner.Section{Title: "Outside Terraform, for " + i.run.Shown(i.run.rootDir()), Facts: gateFacts(i.run.proj), Items: i.run.projectCommands()})
	if failure, ok := errors.AsType[*runner.Failure](checkStatesApart(i.run.proj)); ok {
		i.problem(*failure)
	}
	return nil
}

func (i *inspector) inspectRoot(s *stack) {
	root := inspected(s)
	i.result.Roots = append(i.result.Roots, root)
	facts := factsOf(s.root0)
	title := "Root " + root.Path
	if why := facts[0].Source; why != "" {
		title += " (" + why + ")"
	}
	if facts = facts[1:]; !s.lacksProject() {
		facts = append(facts, cloudFacts(s.root0)...)
	}
	for _, address := range s.module.UnreadModules {
		facts = append(facts, runner.Fact{Label: "Not read", Value: address, Source: "remote; read after init"})
	}
	i.sections = append(i.sections, runner.Section{Title: title, Facts: append(facts, workloadFacts(s.root0)...)})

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
	i.problem(openQuestions(s.root0)...)
	i.problem(cautions(s)...)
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
		i.result.Deferred = append(i.result.Deferred, DeferredResource{s.shownRoot(), shownAddress(s, deferred.Address), deferred.Because, s.Where(deferred.Place)})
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
		if !s.owns(img) {
			continue
		}
		i.result.Images = append(i.result.Images, inspectedImage(s, img))
		facts := []runner.Fact{{Label: "Reference", Value: cmp.Or(img.Pattern(), "none: the project creates no repository"), Source: s.run.images.imageSource(img.Image)}}
		if img.Placeholder != "" {
			facts = append(facts, runner.Fact{Label: "Starts on", Value: img.Placeholder})
		}
		i.sections = append(i.sections, runner.Section{Title: "Image " + img.key, Facts: append(facts, s.run.images.recipeFacts(img.recipe)...)})

		if doubt := s.run.images.doubtAbout(img.artifact); doubt != nil {
			i.problem(*doubt)
		} else {
			i.problem(s.run.images.buildCautions(img.artifact)...)
		}
		if img.Undeclared {
			failure := noRepository(s, img.Image, "which this project does not create")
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

// inspectMask is what inspect masks, which has no run to do it.
type inspectMask struct{ secrets, names []string }

// learn takes in a chain of roots, once their recipes are known or have failed.
func (m *inspectMask) learn(u *up) {
	m.secrets = append(m.secrets, environmentSecrets(u.proj)...)
	for _, a := range u.images.artifacts {
		m.secrets = append(m.secrets, secretsOfArgs(a.recipe.args)...)
	}
	for _, s := range u.stacks {
		m.secrets, m.names = append(m.secrets, s.module.Secrets...), append(m.names, s.module.PublicNames()...)
	}
}

func masked[T any](value T, m inspectMask) T { return runner.Masked(value, m.secrets, m.names) }
