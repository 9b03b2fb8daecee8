package ship

import (
	"context"
	"fmt"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// CheckRepositories catches an image whose repository neither exists nor will.
func CheckRepositories(ctx context.Context, s *tfroot.Session) error {
	for _, img := range s.Images {
		if !img.Undeclared || img.Digests != nil {
			continue
		}
		if absent, _ := s.Account.LacksRepository(ctx, img.Repository); absent {
			return NoRepository(s, img.Image, "which is not there and which this project does not create")
		}
	}
	return nil
}

func NoRepository(s *tfroot.Session, spec project.Image, which string) *runner.Failure {
	failure := new(s.Terms().NoRepository)
	if spec.Repository != (project.Repository{}) || failure.ID == "" {
		*failure = s.Run.TermsOf(spec.Repository.Cloud()).NoRepository
	}
	failure.Where, failure.NeedsInput = s.Where(spec.Place), true
	failure.Summary = fmt.Sprintf("The image is to go into %s, %s.", spec.RepositoryPattern(), which)
	if declared := s.Module.RepositoryURIs(); len(declared) > 0 {
		failure.Detail = "This project creates: " + strings.Join(declared, ", ")
	}
	return failure
}
