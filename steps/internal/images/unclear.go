package images

import (
	"cmp"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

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
