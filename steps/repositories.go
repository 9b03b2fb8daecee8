package steps

import (
	"context"
	"fmt"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// checkRepositories catches an image whose repository neither exists nor will.
func checkRepositories(ctx context.Context, s *stack) error {
	for _, img := range s.images {
		if !img.Undeclared || img.digests != nil {
			continue
		}
		if absent, _ := s.account.LacksRepository(ctx, img.Repository); absent {
			return noRepository(s, img.Image, "which is not there and which this project does not create")
		}
	}
	return nil
}

func noRepository(s *stack, spec project.Image, which string) *runner.Failure {
	failure := new(s.terms().NoRepository)
	if spec.Repository != (project.Repository{}) || failure.ID == "" {
		*failure = s.run.termsOf(spec.Repository.Cloud()).NoRepository
	}
	failure.Where, failure.NeedsInput = s.Where(spec.Place), true
	failure.Summary = fmt.Sprintf("The image is to go into %s, %s.", spec.RepositoryPattern(), which)
	if declared := s.module.RepositoryURIs(); len(declared) > 0 {
		failure.Detail = "This project creates: " + strings.Join(declared, ", ")
	}
	return failure
}
