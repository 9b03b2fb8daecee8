package images

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/builds"
	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// Recipe is how an image is built: what the user has set, over what was found.
type Recipe struct {
	discover.ImageSettings
	Found     builds.Recipe
	Platform  string
	builder   string
	Rules     contextRules
	IsDecided bool
}

// FindRecipes works out how to build each image. They are matched together, as one's Dockerfile is seldom another's.
func (s *Store) FindRecipes(artifacts []*Artifact) ([]Recipe, error) {
	recipes, wanted := make([]Recipe, len(artifacts)), make([]builds.Wanted, len(artifacts))
	var certain []builds.Wanted
	for i, a := range artifacts {
		var err error
		if recipes[i].ImageSettings, err = SettingsOfImage(s.Project, a.Key); err != nil {
			return nil, err
		}
		wanted[i] = builds.Wanted{
			Hints: a.Spec.Hints(), Dockerfile: recipes[i].Dockerfile.Text, Environment: a.Owner.Environment(),
			ReplacesStock: project.IsStockImage(a.Spec.Placeholder), Deploy: sync.OnceValue(a.deploy),
		}
		if !a.Spec.Chosen {
			wanted[i].Image = a.Spec.Name
		}
		// A workload's name says nothing of which of its several images a Dockerfile builds.
		if wanted[i].Sidecar = a.sharesWorkloads(artifacts); wanted[i].Sidecar && wanted[i].Image != "" {
			wanted[i].Hints = nil
		}
		if a.Spec.Placeholder == "" {
			certain = append(certain, wanted[i])
		}
	}
	found, err := s.Catalog.Match(wanted)
	if err != nil {
		return nil, err
	}
	// A placeholder may stand for a program that is not here. It must not cast doubt on the others.
	without := slices.Clone(found)
	if len(certain) < len(wanted) {
		if without, err = s.Catalog.Match(certain); err != nil {
			return nil, err
		}
	}
	for i, a := range artifacts {
		if a.Spec.Placeholder == "" {
			if found[i].Dockerfile == "" {
				found[i] = without[0]
			}
			without = without[1:]
		}
		r := &recipes[i]
		found[i] = withUnsavedArgs(found[i], r.UnsavedArgs, builds.Origin{File: s.Config.Path})
		r.Found, r.Platform, r.builder, r.Rules = found[i], a.Spec.Platform, s.builderFlag(), s.contextRules()
		r.ImageSettings = s.overFound(r.ImageSettings, r.Found)
		if err := refuseOutputs(a.Key, r.Args); err != nil {
			return nil, err
		}
	}
	return recipes, nil
}

// overFound lays what the user has set over what was found.
func (s *Store) overFound(set discover.ImageSettings, found builds.Recipe) discover.ImageSettings {
	lower := discover.ImageSettings{
		Dockerfile: sourced.By(s.Origin(found.DockerfileFrom), found.Dockerfile), Context: sourced.By(s.Origin(found.ContextFrom), found.Context),
		Target: sourced.By(s.Origin(found.TargetFrom), found.Target),
	}
	argsFrom, secretsFrom := []string{set.ArgsFrom}, []string{set.SecretsFrom}
	for _, arg := range found.Passed {
		if !set.ReplacesArgs && !set.HasArg(arg.Name) {
			lower.Args, argsFrom = append(lower.Args, docker.Arg{Name: arg.Name, Value: arg.Value}), append(argsFrom, s.Origin(arg.From))
		}
	}
	for _, passed := range found.PassedSecrets {
		if _, isSet := os.LookupEnv(passed.Env); (isSet || passed.File != "") && !set.ReplacesSecrets && !hasSecret(set.Secrets, passed.ID) {
			lower.Secrets = append(lower.Secrets, docker.Secret{ID: passed.ID, File: passed.File, Env: passed.Env})
			secretsFrom = append(secretsFrom, s.Origin(passed.From))
		}
	}
	all := set.Over(lower)
	all.ArgsFrom, all.SecretsFrom = joinSources(argsFrom), joinSources(secretsFrom)
	return all
}

func joinSources(sources []string) string {
	return strings.TrimPrefix(strings.Join(slices.Compact(slices.Sorted(slices.Values(sources))), ", "), ", ")
}

// sharesWorkloads reports whether each workload that runs the image also runs another of the project's.
func (a *Artifact) sharesWorkloads(all []*Artifact) bool {
	return len(a.Spec.Containers) > 0 && !slices.ContainsFunc(a.Spec.Containers, func(slot project.ContainerRef) bool {
		return !slices.ContainsFunc(all, func(other *Artifact) bool {
			return other != a && other.Owner.Dir == a.Owner.Dir &&
				slices.ContainsFunc(other.Spec.Containers, func(theirs project.ContainerRef) bool { return theirs.Workload.Address == slot.Workload.Address })
		})
	})
}

func (s *Store) Origin(o builds.Origin) string {
	return cmp.Or(s.Where(diag.Place{File: o.File, Line: o.Line}), o.Reason)
}

// IsSpare reports whether the images that the project names leave no Dockerfile for a placeholder's.
func (s *Store) IsSpare(a *Artifact) bool {
	named := slices.DeleteFunc(slices.Clone(s.Artifacts), func(other *Artifact) bool { return other.Spec.Placeholder != "" })
	return a.Recipe.Dockerfile.Text == "" && len(s.Catalog.Dockerfiles()) <= len(named)
}

// UnclearRecipe is nil once an image has a Dockerfile and a context. Its Detail lists the candidates.
func (s *Store) UnclearRecipe(a *Artifact) *runner.Failure {
	doubt := func(id, summary, flag string, candidates []string) *runner.Failure {
		choices := s.ShownAll(candidates)
		failure := &runner.Failure{
			ID: id, Summary: summary, Where: s.Where(a.Spec.Place), Detail: strings.Join(choices, "\n"), NeedsInput: true,
			Fix: "Choose one, such as " + flag + " " + shellescape.Quote(a.Key+"="+choices[0]),
		}
		if a.Spec.Placeholder != "" {
			failure.Fix += "\nOr leave the placeholder in place with --keep-placeholders."
		} else if a.Spec.Chosen {
			failure.Fix += "\nOr, for an image from elsewhere, pass --var " + a.Spec.Variables[0].Name + "=REFERENCE."
		}
		return failure
	}
	switch r := a.Recipe; {
	case r.Dockerfile.Text == "" && r.Found.OtherTool != "":
		return s.builtWithoutDockerfile(a)
	case r.Dockerfile.Text == "" && len(r.Found.Candidates) == 0:
		return s.NoDockerfile(a.Spec)
	case r.Dockerfile.Text == "" && project.IsStockImage(a.Spec.Placeholder):
		summary := a.Key + " runs " + a.Spec.Placeholder + ", which may be meant to stay, and nothing shows that a Dockerfile here is to replace it."
		failure := doubt("stock-image", summary, "--dockerfile", r.Found.Candidates)
		failure.NeedsInput = !s.IsSpare(a) // a run then keeps it unasked
		failure.Fix = "To run " + a.Spec.Placeholder + ", pass --keep-placeholders.\nTo replace it, name its Dockerfile with --dockerfile " + shellescape.Quote(a.Key+"=PATH") + "."
		return failure
	case r.Dockerfile.Text == "":
		return doubt("several-dockerfiles", "It is not clear which Dockerfile builds "+a.Key+".", "--dockerfile", r.Found.Candidates)
	case r.Context.Text == "":
		return doubt("several-contexts", "It is not clear in which folder "+s.Shown(r.Dockerfile.Text)+" is built.", "--context", r.Found.ContextCandidates)
	}
	return nil
}

func (s *Store) builtWithoutDockerfile(a *Artifact) *runner.Failure {
	found := a.Recipe.Found
	failure := &runner.Failure{
		ID: "built-without-dockerfile", Where: s.Origin(found.OtherToolFrom), Detail: strings.Join(s.ShownAll(found.Candidates), "\n"), NeedsInput: true,
		Summary: s.Origin(found.OtherToolFrom) + " builds " + a.Key + " with " + found.OtherTool + ", and tfhatch builds only from a Dockerfile.",
		Fix:     "Name a Dockerfile that builds it, with --dockerfile " + shellescape.Quote(a.Key+"=PATH") + ".\n",
	}
	switch {
	case a.Spec.Placeholder != "":
		failure.Fix += "Or leave the placeholder in place with --keep-placeholders."
	case a.Spec.Chosen:
		failure.Fix += "Or push it with " + found.OtherTool + ", and pass --var " + a.Spec.Variables[0].Name + "=REFERENCE."
	default:
		failure.Fix += "Or create its repository and push it with " + found.OtherTool + " first: an image that is in the registry is not built."
	}
	if len(found.Candidates) == 0 {
		failure.ID = "no-dockerfile"
	}
	return failure
}

func (s *Store) NoDockerfile(spec project.Image) *runner.Failure {
	return &runner.Failure{
		ID: "no-dockerfile", Summary: "No Dockerfile was found for the image " + cmp.Or(spec.Name, spec.Pattern()) + ".", Where: s.Where(spec.Place),
		Fix: "Add a Dockerfile to the project, or name one with --dockerfile PATH.", NeedsInput: true,
	}
}
