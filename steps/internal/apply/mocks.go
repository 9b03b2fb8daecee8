package apply

import (
	"fmt"
	"slices"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// RefuseMocks stops a plan that would take a mock for a dependency's output. A saved plan
// keeps it, so mock_outputs_allowed_terraform_commands does not keep it from the apply.
func RefuseMocks(s *tfroot.Session) error {
	for _, dependency := range s.Module.Unit.Dependencies {
		mocked := dependency.Mocked
		fix := "Give the unit those outputs, or take them out of mock_outputs."
		if i := slices.IndexFunc(s.Upstream, func(other *discover.Root) bool { return other.Dir == dependency.Dir }); i >= 0 && !dependency.AlwaysMocked {
			mocked = slices.DeleteFunc(slices.Clone(mocked), func(name string) bool {
				return slices.ContainsFunc(s.Run.Of(s.Upstream[i]).State.Outputs, func(output terraform.Output) bool { return output.Name == name })
			})
		} else {
			fix = "Let the dependency be applied and its outputs be read. If the values are meant, write them into inputs."
		}
		if len(mocked) > 0 {
			return &runner.Failure{
				ID: "tg-mocks-applied", Where: s.Where(dependency.Place), Fix: fix, NeedsInput: true,
				Summary: fmt.Sprintf("%s would be applied with mock values for %s of %s, so it was not.", s.UnitName(), prose.Some(mocked), s.Shown(dependency.Dir)),
			}
		}
	}
	return nil
}
