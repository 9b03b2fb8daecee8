package steps

import (
	"cmp"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// doubtAbout is nil once an image has a Dockerfile and a context. Its Detail lists the candidates.
func (u *store) doubtAbout(a *artifact) *runner.Failure {
	doubt := func(id, summary, flag string, candidates []string) *runner.Failure {
		choices := u.ShownAll(candidates)
		failure := &runner.Failure{
			ID: id, Summary: summary, Where: u.Where(a.spec.Place), Detail: strings.Join(choices, "\n"), NeedsInput: true,
			Fix: "Choose one, such as " + flag + " " + shellescape.Quote(a.key+"="+choices[0]),
		}
		if a.spec.Placeholder != "" {
			failure.Fix += "\nOr leave the placeholder in place with --keep-placeholders."
		} else if a.spec.Chosen {
			failure.Fix += "\nOr, for an image from elsewhere, pass --var " + a.spec.Variables[0].Name + "=REFERENCE."
		}
		return failure
	}
	switch r := a.recipe; {
	case r.dockerfile.Text == "" && r.found.OtherTool != "":
		return u.builtWithoutDockerfile(a)
	case r.dockerfile.Text == "" && len(r.found.Candidates) == 0:
		return u.noDockerfile(a.spec)
	case r.dockerfile.Text == "" && project.IsStockImage(a.spec.Placeholder):
		summary := a.key + " runs " + a.spec.Placeholder + ", which may be meant to stay, and nothing shows that a Dockerfile here is to replace it."
		failure := doubt("stock-image", summary, "--dockerfile", r.found.Candidates)
		failure.NeedsInput = !u.isSpare(a) // a run then keeps it unasked
		failure.Fix = "To run " + a.spec.Placeholder + ", pass --keep-placeholders.\nTo replace it, name its Dockerfile with --dockerfile " + shellescape.Quote(a.key+"=PATH") + "."
		return failure
	case r.dockerfile.Text == "":
		return doubt("several-dockerfiles", "It is not clear which Dockerfile builds "+a.key+".", "--dockerfile", r.found.Candidates)
	case r.context.Text == "":
		return doubt("several-contexts", "It is not clear in which folder "+u.Shown(r.dockerfile.Text)+" is built.", "--context", r.found.ContextCandidates)
	}
	return nil
}

func (u *store) builtWithoutDockerfile(a *artifact) *runner.Failure {
	found := a.recipe.found
	failure := &runner.Failure{
		ID: "built-without-dockerfile", Where: u.origin(found.OtherToolFrom), Detail: strings.Join(u.ShownAll(found.Candidates), "\n"), NeedsInput: true,
		Summary: u.origin(found.OtherToolFrom) + " builds " + a.key + " with " + found.OtherTool + ", and tfhatch builds only from a Dockerfile.",
		Fix:     "Name a Dockerfile that builds it, with --dockerfile " + shellescape.Quote(a.key+"=PATH") + ".\n",
	}
	switch {
	case a.spec.Placeholder != "":
		failure.Fix += "Or leave the placeholder in place with --keep-placeholders."
	case a.spec.Chosen:
		failure.Fix += "Or push it with " + found.OtherTool + ", and pass --var " + a.spec.Variables[0].Name + "=REFERENCE."
	default:
		failure.Fix += "Or create its repository and push it with " + found.OtherTool + " first: an image that is in the registry is not built."
	}
	if len(found.Candidates) == 0 {
		failure.ID = "no-dockerfile"
	}
	return failure
}

func (u *store) noDockerfile(spec project.Image) *runner.Failure {
	return &runner.Failure{
		ID: "no-dockerfile", Summary: "No Dockerfile was found for the image " + cmp.Or(spec.Name, spec.Pattern()) + ".", Where: u.Where(spec.Place),
		Fix: "Add a Dockerfile to the project, or name one with --dockerfile PATH.", NeedsInput: true,
	}
}
