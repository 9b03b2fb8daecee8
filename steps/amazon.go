package steps

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tfhatch/tfhatch/internal/aws"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/runner"
)

// amazon is AWS, reached as the provider and the backend reach it.
type amazon struct {
	provider *aws.Account
	backend  *aws.Account // nil unless the backend is s3
	region   string       // the provider's

	sharing
	statuses looks[aws.Name, aws.Status]
}

func (a *amazon) storeAt(backend project.Backend) stateStore {
	if backend.Type != "s3" {
		return nil
	}
	return s3Store{cmp.Or(a.backend, a.provider), aws.Store{
		Bucket: backend.Bucket, Key: backend.Prefix, WorkspacePrefix: backend.WorkspacePrefix,
		KMSKey: backend.KMSKey, LockTable: backend.LockTable, LockFile: backend.LockFile,
	}}
}

func (a *amazon) locate(ctx context.Context, image project.Image) (string, bool, error) {
	absent, err := a.lacksRepository(ctx, image.Repository)
	return image.Ref, !absent && err == nil, err
}

func (a *amazon) lacksRepository(ctx context.Context, repository project.Repository) (bool, error) {
	if !repository.ECR {
		return false, errors.New("its repository is not known")
	}
	exists, err := a.provider.RepositoryExists(ctx, repository.Project, repository.Location, repository.ID)
	return !exists && err == nil, err
}

func (a *amazon) login(ctx context.Context, repository project.Repository) (registry.Login, error) {
	user, password, err := a.provider.RegistryLogin(ctx, cmp.Or(repository.Location, a.region))
	return registry.Login{User: user, Password: password}, err
}

func (a *amazon) name(w project.Workload) aws.Name {
	return aws.Name{Kind: aws.Kind(w.Kind), Region: cmp.Or(w.Location, a.region), Cluster: w.Cluster, Name: w.Name}
}

// isElsewhere holds for a workload that an aliased provider has made in another account.
func (a *amazon) isElsewhere(w project.Workload) bool {
	return w.Project != "" && a.provider.ID != "" && w.Project != a.provider.ID
}

func (a *amazon) look(ctx context.Context, w project.Workload) (aws.Status, error) {
	return a.statuses.get(&a.sharing, a.name(w), func(status aws.Status) bool { return status.Settled || !status.Exists },
		func() (aws.Status, error) { return a.provider.Status(ctx, a.name(w)) })
}

func (a *amazon) lookAhead(ctx context.Context, w project.Workload) { _, _ = a.status(ctx, w) }

func (a *amazon) status(ctx context.Context, w project.Workload) (workloadStatus, error) {
	if a.isElsewhere(w) {
		return workloadStatus{Settled: true, Ready: true, Served: true}, nil // so that it is protected, and left alone
	}
	status, err := a.look(ctx, w)
	if err == nil && !status.Exists {
		return workloadStatus{Settled: true, Problem: cmp.Or(status.Problem, "The "+string(w.Kind)+" "+w.Name+" does not exist.")}, nil
	}
	return workloadStatus{
		Settled: status.Settled, Ready: status.Ready, Served: status.Served, Problem: status.Problem, URL: status.URL,
		Digests: status.Digests, Internal: status.Internal, Idle: status.Idle, Public: status.Public, Events: status.Events,
	}, err
}

func (a *amazon) images(ctx context.Context, w project.Workload) ([]string, error) {
	if a.isElsewhere(w) {
		return nil, errors.New(w.Name + " lies in account " + w.Project + ", which only its own provider can see")
	}
	status, err := a.look(ctx, w)
	if status.Exists && len(status.Images) == 0 {
		return []string{""}, err // it is there all the same
	}
	return slices.Clone(status.Images), err
}

func (a *amazon) redeploy(ctx context.Context, w project.Workload) error {
	return a.provider.Redeploy(ctx, a.name(w))
}

func (a *amazon) lastLog(ctx context.Context, w project.Workload, lines int) ([]string, error) {
	return a.provider.LastLog(ctx, a.name(w), lines)
}

func (a *amazon) access(_ context.Context, w project.Workload, status workloadStatus) (*bool, string) {
	name := a.name(w)
	switch {
	case w.Kind == project.Function && (status.Public == nil || !*status.Public):
		return status.Public, "Call it with:\n" + command("aws", "lambda", "invoke", "--function-name", name.Name, "--region", name.Region, "answer.json")
	case status.Internal:
		return new(false), "It can be reached only from within its VPC."
	case w.Kind == project.ECSService && status.URL == "":
		return nil, "See its tasks with:\n" + command("aws", "ecs", "list-tasks", "--cluster", name.Cluster, "--service-name", name.Name, "--region", name.Region)
	}
	return status.Public, ""
}

func (a *amazon) now() time.Time  { return a.provider.Now() }
func (a *amazon) renewable() bool { return a.provider.Renewable() }

func (a *amazon) renew() {
	a.provider.Renew()
	if a.backend != nil {
		a.backend.Renew()
	}
}

// checkNamedServices warns of an ECS service that the root scales or watches, and that neither exists nor will.
func (s *stack) checkNamedServices(ctx context.Context, r reporter) {
	if slices.ContainsFunc(s.stacks, (*stack).hasUnreadParts) {
		return
	}
	for _, named := range s.root.NamedServices() {
		if s.makerOf(named) != nil || s.isDeployed(named) || named.Cluster == "" {
			continue
		}
		if images, err := s.cloud.images(ctx, project.Workload{Kind: project.ECSService, Cluster: named.Cluster, Name: named.Name}); len(images) > 0 || err != nil {
			continue
		}
		warning := &runner.Failure{
			ID: "service-without-maker", Summary: s.shortName() + " names the ECS service " + named.Name + " in the cluster " + named.Cluster + ", which does not exist and which nothing in this run creates.",
			Fix: "If ecspresso deploys it, pass --ecspresso PATH. For another deployer, add a command to tfhatch.yaml.",
		}
		if environment, isPart := s.isPartOfEnvironment(); isPart {
			warning.Fix = "Deploy the whole environment, with " + command("--root", s.shown(environment))
		}
		if !slices.ContainsFunc(s.gates, func(g *gate) bool { return slices.Contains(s.root.Gates, g.id) }) {
			r.warn(warning)
		}
	}
}

// redeployCommand is nil where no command does the same as cloud.redeploy.
func (s *stack) redeployCommand(w project.Workload) []string {
	if w.Kind == project.ECSService && s.amazon != nil {
		return []string{"aws", "ecs", "update-service", "--cluster", w.Cluster, "--service", w.Name, "--force-new-deployment", "--region", s.amazon.name(w).Region}
	}
	return nil
}
